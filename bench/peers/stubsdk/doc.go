// Package stubsdk holds only tests: that the official OpenAI and Anthropic SDKs
// accept all that the stub model sends, and that span records their calls.
package stubsdk
