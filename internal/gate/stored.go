package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/loopbench/loopbench/internal/textfile"
)

// The files of a saved [Result], beside its flame graphs.
const (
	ResultFile = "gate.json"
	BaseFile   = "base.txt"
	HeadFile   = "head.txt"
)

const maxStoredSize = 64 << 20

// ReadResult reads a saved result without the files beside it. The name is that
// of its JSON file or of the folder that holds it, or "-" for stdin.
func ReadResult(name string, stdin io.Reader) (*Result, error) {
	name = resultPath(name)
	text, err := textfile.Read(name, stdin, maxStoredSize)
	if err != nil {
		return nil, err
	}
	r, err := decodeResult(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", textfile.Name(name), err)
	}
	return r, nil
}

func resultPath(name string) string {
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		return filepath.Join(name, ResultFile)
	}
	return name
}

func decodeResult(text []byte) (*Result, error) {
	var r Result
	err := json.Unmarshal(text, &r)
	switch {
	case r.Version > ResultVersion:
		return nil, fmt.Errorf("written in version %d of the format, and this loopbench reads up to %d: upgrade it", r.Version, ResultVersion)
	case err != nil:
		return nil, fmt.Errorf("not a result of loopbench gate: %w", err)
	case r.Version < 1 || r.Verdict == "":
		return nil, errors.New(`not a result of loopbench gate: it has no "version" or no "verdict"`)
	case r.Shard != nil && (r.Shard.Index < 1 || r.Shard.Index > r.Shard.Count):
		return nil, fmt.Errorf("there is no shard %d of %d", r.Shard.Index, r.Shard.Count)
	}
	stated := r.Verdict
	if r.Settle(); r.Verdict != stated {
		return nil, fmt.Errorf("the verdict is %.40q, but the findings make it %q", stated, r.Verdict)
	}
	return &r, nil
}

// ReadShard is [ReadResult] with the samples and flame graphs that were saved
// beside the result. Files that are absent leave a note. It reads nothing outside
// the result's folder, whatever the result names.
func ReadShard(name string, stdin io.Reader) (*Result, error) {
	r, err := ReadResult(name, stdin)
	if err != nil {
		return nil, err
	}
	beside := func(string) ([]byte, error) { return nil, fs.ErrNotExist }
	if name != "-" {
		root, err := os.OpenRoot(filepath.Dir(resultPath(name)))
		if err != nil {
			return nil, err
		}
		defer io.Closer(root).Close()
		beside = func(file string) ([]byte, error) { return readStored(root, file) }
	}
	if err := r.attach(beside); err != nil {
		return nil, fmt.Errorf("%s: %w", textfile.Name(name), err)
	}
	return r, nil
}

func (r *Result) attach(read func(name string) ([]byte, error)) error {
	files := map[string][]byte{BaseFile: nil, HeadFile: nil}
	for f := range r.storedFindings {
		if f.Flame == "" {
			continue
		}
		if !fs.ValidPath(f.Flame) || path.Ext(f.Flame) != ".html" {
			return fmt.Errorf("%.200q is not the name of a flame graph in the result's folder", f.Flame)
		}
		files[f.Flame] = nil
	}
	absent := false
	for name := range files {
		var err error
		if files[name], err = read(name); errors.Is(err, fs.ErrNotExist) {
			absent = true
		} else if err != nil {
			return err
		}
	}
	if absent {
		r.Notes = append(r.Notes, "Some samples or flame graphs were not beside their shard's result, and are left out.")
	}
	r.Base.Samples, r.Head.Samples, r.Flames = files[BaseFile], files[HeadFile], map[string][]byte{}
	for f := range r.storedFindings {
		if files[f.Flame] == nil {
			f.Flame = ""
		} else {
			r.Flames[f.Flame] = files[f.Flame]
		}
	}
	return nil
}

func readStored(root *os.Root, name string) ([]byte, error) {
	info, err := root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxStoredSize {
		return nil, fmt.Errorf("%s is not a file of at most %d MB", name, maxStoredSize>>20)
	}
	return root.ReadFile(name)
}

// storedFindings yields the findings of all four lists.
func (r *Result) storedFindings(yield func(*Finding) bool) {
	for _, list := range [][]Finding{r.Findings, r.Allowed, r.Inconclusive, r.Improvements} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}
