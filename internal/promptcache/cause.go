package promptcache

// A Cause is why a call did not read from the cache what its conversation had already
// sent. The values are stored in span files, so none may change.
type Cause string

// The causes of lost tokens.
const (
	PrefixChanged  Cause = "prefix_changed"  // something in the tools, system prompt or history was edited
	SettingChanged Cause = "setting_changed" // the model, or a setting that is part of the cache's key
	Trimmed        Cause = "trimmed"         // old messages were dropped or summarised
	Expired        Cause = "expired"         // the conversation was idle for longer than the cache's lifetime
	NoMarker       Cause = "no_marker"       // the provider only caches up to a marker, and none was in reach
	Unexplained    Cause = "unexplained"
)

// A Change is what kind of edit changed a prefix, where that is plain. The values are
// stored in span files, so none may change.
type Change string

// The kinds of change.
const (
	Timestamp Change = "timestamp" // a date or a time of day
	ID        Change = "id"        // a UUID, a hash or another random name
	KeyOrder  Change = "key_order" // the same members of an object, in another order
	ItemOrder Change = "order"     // the same items of a list, such as tools, in another order
)
