//go:build !goexperiment.jsonv2

package snapshot

import "reflect"

var experimentHooks []reflect.Type
