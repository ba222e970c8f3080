package testbin

import (
	"encoding/json"
	"maps"
	"os"
)

// overlayFlag returns the flag that makes the go command build with the tree's CPU clock
// and with files. They map a source file to the file that replaces it, or to "" to hide it.
func (t *Tree) overlayFlag(files map[string]string) (string, error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	maps.Copy(overlay.Replace, t.clock)
	maps.Copy(overlay.Replace, files)
	f, err := os.CreateTemp(t.scratch.Path(), t.Name+".overlay")
	if err != nil {
		return "", err
	}
	defer f.Close()
	return "-overlay=" + f.Name(), json.NewEncoder(f).Encode(overlay)
}
