// Package provider knows the request, reply and stream shapes of the model
// providers, so that no other package has to.
//
// It builds on the standard library alone, because every public library may
// import it.
package provider
