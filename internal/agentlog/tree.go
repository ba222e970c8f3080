package agentlog

// A tree links the entries of a log to their parents.
type tree struct {
	byID          map[string]node
	conversations map[string]*conversation
}

// A node is what the children of an entry need to know of it.
type node struct {
	line         int
	conversation *conversation
	lastReply    string // the id of the latest reply on the way from the root
}

type conversation struct {
	name      string
	subagent  bool
	latest    node
	lastReply string // on any branch
}

func newTree() tree { return tree{map[string]node{}, map[string]*conversation{}} }

// add places a line in the tree. It returns false if the line repeats an earlier one.
func (t tree) add(l *line) bool {
	if seen, ok := t.byID[l.id]; ok && l.id != "" {
		// A session that was resumed repeats its history, and then goes on from there.
		seen.conversation.latest = seen
		return false
	}
	parent, linked := t.byID[l.parentID]
	if !linked || parent.conversation.subagent != l.Subagent {
		c := t.conversations[l.Conversation]
		if c == nil {
			c = &conversation{name: l.Conversation, subagent: l.Subagent}
			t.conversations[c.name] = c
		}
		if parent = c.latest; l.isRoot {
			parent = node{}
		}
		parent.conversation = c
	}
	c := parent.conversation
	l.Parent, l.Conversation = parent.line, c.name
	n := node{l.Line, c, parent.lastReply}
	if l.Kind == Reply && !l.Failed {
		l.Rewound = c.lastReply != parent.lastReply && c.lastReply != l.ReplyID
		n.lastReply, c.lastReply = l.ReplyID, l.ReplyID
	}
	if c.latest = n; l.id != "" {
		t.byID[l.id] = n
	}
	return true
}
