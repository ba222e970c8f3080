//go:build goexperiment.jsonv2

package snapshot

import (
	"encoding/json/v2"
	"reflect"
)

// With this experiment on, encoding/json calls MarshalJSONTo as well.
var experimentHooks = []reflect.Type{reflect.TypeFor[json.MarshalerTo]()}
