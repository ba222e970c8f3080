package benchfile

import (
	"slices"
	"strings"
)

// TrimProcs removes the -N suffix, which is GOMAXPROCS, from every name in files,
// so that results from machines of different sizes match. It returns each
// file's N, which is "1" where Go printed none.
//
// Under "-cpu 1,4" the suffix is all that tells two benchmarks apart. So if any
// file has more than one N, the names stay as they are and the result is nil.
func TrimProcs(files ...*File) []string {
	procs := make([]string, len(files))
	for i, f := range files {
		procs[i] = f.sharedProcs()
	}
	// A suffix cannot be told from the end of a name such as "Sort/len-100",
	// except by how the other files spell that name.
	for i, f := range files {
		for j, other := range files {
			if i == j || procs[j] == "" {
				continue
			}
			// The names of f are the other file's names without their -N.
			isTrimmed := func() bool { return other.sharesName(f, "-"+procs[j]) && !other.sharesName(f, "") }
			if procs[i] == "" && procs[j] != "1" && isTrimmed() {
				procs[i] = "1"
			}
			// The other file has no -N, and spells a name as f does.
			if procs[i] != "" && procs[j] == "1" && other.sharesName(f, "") {
				procs[i] = "1"
			}
		}
	}
	if slices.Contains(procs, "") {
		return nil
	}
	for i, f := range files {
		if procs[i] == "1" {
			continue
		}
		trim := func(id *ID) { id.Name = strings.TrimSuffix(id.Name, "-"+procs[i]) }
		clear(f.byID)
		for _, b := range f.Benchmarks {
			trim(&b.ID)
			f.byID[b.ID] = b
		}
		for j := range f.Failures {
			trim(&f.Failures[j].ID)
		}
		for j := range f.Skipped {
			trim(&f.Skipped[j])
		}
	}
	return procs
}

// sharedProcs returns the N of all of f's results, or "" if they may differ.
func (f *File) sharedProcs() string {
	suffixes := map[string]bool{}
	bare := map[ID]bool{}
	for _, b := range f.Benchmarks {
		_, n := cutProcs(b.Name)
		suffixes[n] = true
		bare[b.ID] = n == ""
	}
	if !suffixes[""] && len(suffixes) > 1 {
		return ""
	}
	for _, b := range f.Benchmarks {
		name, n := cutProcs(b.Name)
		if !suffixes[""] {
			return n
		}
		if n != "" && bare[ID{b.Package, name}] {
			return ""
		}
	}
	return "1"
}

// sharesName reports whether some name in f, without suffix, is a name in other.
func (f *File) sharesName(other *File, suffix string) bool {
	names := map[string]bool{}
	for _, b := range other.Benchmarks {
		names[b.Name] = true
	}
	return slices.ContainsFunc(f.Benchmarks, func(b *Benchmark) bool {
		return names[strings.TrimSuffix(b.Name, suffix)]
	})
}

// cutProcs splits "Join-8" into "Join" and "8".
func cutProcs(name string) (rest, n string) {
	i := strings.LastIndexByte(name, '-')
	if i < 0 || i == len(name)-1 || strings.Trim(name[i+1:], "0123456789") != "" {
		return name, ""
	}
	return name[:i], name[i+1:]
}
