package corpus

import "strings"

// A style is a kind of text: templates for its lines, with the placeholders of
// [textGenerator.fill]. Any change here changes the corpus hash.
type style struct {
	lines    []string
	margin   string // starts each line
	indented bool   // by tabs, after a line that ends in a brace
}

var prose = style{lines: []string{
	"I think %c. ", "It looks as if %c, so %c. ", "Now %c. ", "Let me %v the %a %w in `%p`:\n\n",
	"The problem is that %c, while %c. ", "Next I will %v `%i` and then %v the %w.\n\n",
	"That explains why %c. ", "Before we %v anything, note that %c. ", "If %c, then %c; otherwise %c.\n",
	"- **%T**: %c\n", "- `%i()` should %v each %w\n", "%n. Make sure that %c\n", "\n## The %a %w\n\n",
	"This doesn't %v the \"%a %w\" case, because %c. ", "Good, %c — and %c. ", "\n```\n%i = %e;\n```\n\n",
}}

var requests = style{lines: []string{
	"can you %v the %a %w? ", "no, %c. ", "please %v %p and %v it again. ", "why is it that %c? ",
	"ok, now %v the %w too. ", "I still see \"%a %w\" when I %v it\n", "don't %v %i, %c. ", "it shows %u here. ",
}}

var commands = style{lines: []string{
	"grep -rn \"%i\" %p | head -%n; ", "cd %w/%w && npm run %v 2>&1 | tail -%n; ", "git diff %h -- %p; ",
	"sed -n '%n,%np' %p; ", "go test ./%w/... -run 'Test%T'; ", "find . -name \"*%w*\" -not -path \"*/%w/*\"; ",
}}

var codeLines = []string{
	"const %i = %e;\n", "let %i: %T = %e;\n", "this.%i = %e;\n", "return %e;\n", "%i.%i(%e, %e);\n",
	"if (%e) {\n", "if (!%i && %i.length > %n) {\n", "for (const %w of this.%i) {\n",
	"private %i(%w: %T, %w?: string): %T {\n", "export function %i(%w: %T[]): void {\n",
	"// Check that %c\n", "// We %v the %a %w first\n", "/** The %a %w of a %w. */\n", "\n", "\n",
	"import { %T, %i } from \"./%w-%w.js\";\n", "throw new Error(\"cannot %v the %a %w\");\n",
	"%i, err := %w.%T(ctx, %e)\n", "if err != nil {\n", "func (%w *%T) %T(%i string) error {\n",
	"%w: [\"%w\", \"%a\"],\n", "\"%i\": \"%w\",\n", "break;\n",
	"%w: \"%a\",\n", "case \"%w\":\n", "await %i(%e);\n", "%i.push(\"%w\", \"%w\");\n",
}

var code = style{lines: codeLines, indented: true}

// outputs are what tools print. Source code is the commonest.
var outputs = []style{
	code, code, code, code, code,
	{lines: codeLines, indented: true, margin: "%n:\t"},
	{lines: codeLines, margin: "%p:%n:\t\t"},
	{lines: []string{
		"@@ -%n,%n +%n,%n @@\n", "+\t\tconst %i = %e;\n", "-\t\tthis.%i(%e);\n", " \t\treturn %e;\n", " \t}\n",
		"+\t// Now %c\n", "-\tif (%e) {\n", "diff --git a/%p b/%p\nindex %h..%h 100644\n",
	}},
	{lines: []string{
		" ✓ %p (%n tests) %nms\n", "--- FAIL: Test%T (0.%ns)\n", "%p(%n,%n): error: %c.\n",
		"    at %T.%i (%p:%n:%n)\n",
		"Replaced the text in %p.\n", "warning: %c\n", "%h Fix the %a %w\n", "%p\n",
		"expected \"%u\", got \"%w\"\n", "{\"level\":\"info\",\"%w\":%n,\"%i\":\"%a %w\"}\n",
	}},
	prose,
}

var clauses = []string{
	"the %w is %a", "we need to %v the %w", "`%i` does not %v the %a %w", "each %w has its own %w",
	"the %a %w will %v it", "there is no %w for this %w", "it should %v only when the %w is %a",
	"the %w and the %w are both %a", "they %v a new %w on every %w", "nothing can %v a %w that is already %a",
	"%T still uses the %a %w", "you can %v this with a %w", "all of the %a ones come from the same %w",
}

var expressions = []string{
	"%i", "this.%i", "%i.%w", "%i(%w)", "\"%w\"", "\"%a %w\"", "%n", "new %T(%i, %n)", "%w.%v(\"%i\", %i)",
	"%i[%w] ?? null", "(%w) => %i(%w)", "%i === \"%a\"", "true", "`${%i}\\n`", "Math.max(0, %i - 1)",
}

var paths = []string{
	"src/%w/%w.ts", "packages/%w/src/%w-%w.ts", "internal/%w/%w_test.go", "docs/%w.md",
	"packages/%w-%w/test/%i.test.ts",
}

var nonASCII = []string{
	"→ ✓", "────────", "größer als", "déjà ouvert", "設定を保存", "파일 없음", "не найдено", "无法连接", "🎉 ✅",
}

var nouns = strings.Fields(`
	text file line value name state message result error index item type path data config user event
	list key content options request response model token buffer session context output input width
	handler component cache node string count size test server client table field color theme block
	query record status version command method module header stream editor cursor border layout
	border row column frame window screen task queue worker job timer signal channel socket route
	schema parser reader writer format pattern range offset limit scope target source parent child
	entry account order invoice payment address profile policy role group member branch commit
	patch release package library plugin adapter factory provider service registry manager builder
	callback promise listener observer filter sorter mapper selector renderer container widget panel
	dialog button label icon image font margin padding spacer viewport snapshot checkpoint cursor
	segment chunk batch shard replica leader lease quota budget metric gauge trace sample interval
	deadline timeout retry backoff attempt failure warning summary report preview draft template
	locale currency timezone calendar schedule workflow pipeline stage artifact manifest bundle
	digest checksum signature secret credential certificate proxy gateway endpoint cluster tenant
	namespace migration transaction rollback ledger balance coupon catalog inventory shipment
	tooltip breadcrumb scrollbar clipboard keymap gutter minimap glyph grapheme ligature palette
	lexer tokenizer emitter linter formatter transpiler debouncer throttler semaphore mutex
	ansi utf tty pty stdin stderr argv cwd env ctx cfg idx buf tmp src dst fn cb prev opts params
	uuid jwt oauth grpc yaml toml sqlite redis nginx wasm webhook cron regex glob inode symlink
	upsert dedupe memo thunk mixin polyfill shim stub fixture matcher teardown changelog monorepo`)

var verbs = strings.Fields(`
	get set update read write check add remove create render run build use find handle load save
	parse format call return show change fix test start stop open close send receive apply reset
	clear move copy merge split join sort filter map wrap resolve validate convert compute select
	register replace append insert delete fetch flush emit notify subscribe restore refresh toggle
	encode decode compress normalize serialize invalidate initialize truncate sanitize dispatch
	schedule cancel retry measure compare inspect export import extend override unwrap rehydrate`)

var adjectives = strings.Fields(`
	new current empty default same first last next old missing valid invalid correct wrong full
	simple custom local global active hidden visible selected pending ready open closed cached stale
	optional required public private internal external temporary previous original expected unknown
	nested shared unused broken slow large small partial duplicate dynamic static explicit
	asynchronous immutable deprecated recursive truncated unreachable idempotent malformed`)
