package provider

// Responses is OpenAI's Responses API.
var Responses = &API{
	Path:       "responses",
	HistoryKey: "input",
	sections: map[string]section{
		"tools": toolList, "instructions": systemPrompt, "input": history,
		"previous_response_id": storedHistory, "conversation": storedHistory,
	},
	fields: map[string]Field{
		"prompt_cache_breakpoint": MarkerField,

		"content": ContentField, "instructions": ContentField, "output": ContentField,

		"summary": NestedField,

		"type": OpaqueField, "role": OpaqueField, "name": OpaqueField, "id": OpaqueField, "text": OpaqueField,
		"description": OpaqueField, "strict": OpaqueField, "parameters": OpaqueField, "arguments": OpaqueField,
		"input": OpaqueField, "call_id": OpaqueField, "status": OpaqueField, "encrypted_content": OpaqueField,
	},
	envelopes: []string{".response."},
	replyPaths: map[string]replyField{
		".id":            replyID,
		".model":         replyModel,
		".type":          eventType,
		".error.message": failure,

		".usage.input_tokens":                            inputTokens,
		".usage.input_tokens_details.cached_tokens":      cachedTokens,
		".usage.input_tokens_details.cache_write_tokens": writtenTokens,
		".usage.output_tokens":                           generatedTokens,

		".delta":     output,
		".item.name": output,
	},
	lastEvents: map[string]replyField{
		"response.completed": stopReason, "response.incomplete": stopReason,
		"response.failed": failure, "error": failure,
	},
}
