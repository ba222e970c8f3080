package profiles

import (
	"cmp"
	"slices"
)

// Edits say where one side's code differs from the other's.
type Edits struct {
	// Files holds the functions that differ, by file. The path is relative to the side's Dir.
	Files map[string][]Edit
	// Packages holds the modules whose version differs, by the import paths of their packages.
	Packages map[string]*Edit
}

// An Edit is a function or a module that differs between the sides.
type Edit struct {
	Name  string // the same on both sides
	Added bool   // the other side lacks it
	// First and Last are the lines that a function spans, and Lines are those that were edited.
	// There are none if the function only uses something that was edited, such as a constant.
	First, Last int
	Lines       []int
}

// function returns the edit of the function at a place, or nil.
func (e Edits) function(at place) *Edit {
	edits := e.Files[at.file]
	if i := slices.IndexFunc(edits, func(e Edit) bool { return e.First <= at.line && at.line <= e.Last }); i >= 0 {
		return &edits[i]
	}
	return nil
}

func (e *Edit) isModule() bool { return e.Last == 0 }

// nearestLine returns the edited line that is closest to line.
func (e *Edit) nearestLine(line int) int {
	distance := func(l int) int { return max(l-line, line-l) }
	return slices.MinFunc(e.Lines, func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
}

// blameEdit finds the edit whose cost grew most, or returns nil. An edit bears the cost of all
// unedited code below it, so a caller is blamed for calling an unchanged function more often.
// The growth that it returns is that of the edit together with what was added below it.
func blameEdit(base, head []stack) (culprit *Culprit, growth float64) {
	// Code that was renamed or moved into a new function has all its cost on one side, and
	// would seem to have grown. So at first, added code counts towards the edit that calls it.
	base, head, growth = keepGrown(base, head, stack.lastingEdit)
	base, head, _ = keepGrown(base, head, stack.innermostEdit)
	culprit = blameCalls(base, head)
	if len(head) > 0 && head[0].innermostEdit().isModule() {
		culprit = cmp.Or(culprit, &Culprit{Base: totalCost(base), Head: totalCost(head)})
		culprit.Module = head[0].innermostEdit().Name
	}
	return culprit, growth
}

// keepGrown groups the stacks by one of their edits, and returns the group whose cost grew most.
func keepGrown(base, head []stack, editOf func(stack) *Edit) (was, now []stack, growth float64) {
	group := func(stacks []stack) map[string][]stack {
		groups := map[string][]stack{}
		for _, s := range stacks {
			if edit := editOf(s); edit != nil {
				groups[edit.Name] = append(groups[edit.Name], s)
			}
		}
		return groups
	}
	before, after := group(base), group(head)
	name, _ := grewMost(before, after, totalCost)
	return before[name], after[name], totalCost(after[name]) - totalCost(before[name])
}

func (s stack) innermostEdit() *Edit {
	if len(s.edits) == 0 {
		return nil
	}
	return s.edits[0]
}

// lastingEdit returns the innermost edit that both sides have, or else the outermost.
func (s stack) lastingEdit() (edit *Edit) {
	for _, edit = range s.edits {
		if !edit.Added {
			break
		}
	}
	return edit
}
