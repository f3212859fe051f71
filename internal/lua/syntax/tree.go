// Package syntax turns Lua 5.1 source into a tree with its variables resolved,
// and refuses what Lua 5.1 refuses, in the same words.
//
// A tree is never much deeper than the source's nesting, which is limited:
// a+b+c and a.b.c() are lists, not left-leaning trees, so that a recursive walk
// is safe however long they are. Generating code while parsing would save the
// tree, but tangles grammar with registers, and scripts are compiled only once.
package syntax

// Position places an expression at the moment when Lua 5.1 would have evaluated
// it, which for a variable may be a token or two after its end.
type Position struct {
	Line int32 // the line of the last token before that moment
	Next int32 // the offset of the token after it, for ErrorAt
}

// At returns p itself, for the nodes that embed it.
func (p *Position) At() *Position { return p }

// Expr is an expression: one of the types that embed Position.
type Expr interface{ At() *Position }

// Variable is a declared local.
type Variable struct {
	Name     string
	Captured bool // an inner function uses it
	Register int  // for the code generator to fill in

	owner    *Function
	shadowed *Variable
}

// The expressions.
type (
	// Constant is nil, a bool, a float64 or a string.
	Constant struct {
		Position
		Value any
	}
	// Vararg is "...".
	Vararg struct{ Position }
	// Local is a variable of the current function.
	Local struct {
		Position
		Variable *Variable
	}
	// Upvalue is an element of the current function's Upvalues.
	Upvalue struct {
		Position
		Index int
	}
	// Global is any other name.
	Global struct {
		Position
		Name string
	}
	// Paren is an expression cut to one value, which cannot be assigned to.
	Paren struct {
		Position
		Inner Expr
	}
	// Unary is Minus, Not or Hash before an operand.
	Unary struct {
		Position
		Operator Token
		Operand  Expr
	}
	// Chain is arithmetic and comparisons, applied from left to right.
	Chain struct {
		Position
		First Expr
		Steps []Step
	}
	// Series is two or more operands joined by one of And, Or and Concat.
	Series struct {
		Position
		Operator Token
		Operands []Expr
	}
	// Path is an expression that is then indexed or called, at least once.
	Path struct {
		Position
		First    Expr
		Suffixes []Suffix
	}
	// Constructor is a table in braces.
	Constructor struct {
		Position
		Fields []Field
	}
	// Function is a function's definition, or a whole chunk.
	Function struct {
		Position
		Parameters []*Variable
		IsVararg   bool
		Arg        *Variable // Lua 5.0's table of extra arguments; nil in a chunk
		UsesDots   bool      // if so, Arg stays nil
		Upvalues   []*Variable
		Body       []Stat

		parent        *Function
		firstLine     int
		locals, loops int // how many are open at this point of the parse
	}
)

// Truthy reports whether c is neither nil nor false.
func (c *Constant) Truthy() bool { return c.Value != nil && c.Value != false }

// Step is an operator and its right operand.
type Step struct {
	Operator Token
	Line     int32
	Operand  Expr
}

// Suffix is [Key], (Args), or :Key(Args).
type Suffix struct {
	Key               Expr
	Args              []Expr
	IsCall            bool
	KeyLine, CallLine int32
}

// Field is an entry of a Constructor. Key is nil for an item of its list.
type Field struct {
	Key, Value Expr
	Line       int32
}

// Last returns the final suffix.
func (p *Path) Last() *Suffix { return &p.Suffixes[len(p.Suffixes)-1] }

// Stat is a statement: one of the types below, or a *Path that ends in a call.
type Stat any

// The statements.
type (
	// Declare is "local".
	Declare struct {
		Variables []*Variable
		Values    []Expr
	}
	// Assign is an assignment, or "function name".
	Assign struct {
		Targets, Values []Expr
		Line            int32
	}
	// Do is a block.
	Do struct{ Body []Stat }
	// If has a clause for the "if" and for each "elseif".
	If struct {
		Clauses []Clause
		Else    []Stat
	}
	// While is a loop with its test first.
	While Clause
	// Repeat is a loop whose test comes last, and sees the body's locals.
	Repeat Clause
	// NumericFor has a start, a limit and a step as its Range.
	NumericFor struct {
		Variable *Variable
		Range    []Expr
		Body     []Stat
		Line     int32
	}
	// GenericFor is "for ... in".
	GenericFor struct {
		Variables []*Variable
		Values    []Expr
		Body      []Stat
		Line      int32
	}
	// Return ends a function.
	Return struct{ Values []Expr }
	// Break ends a loop.
	Break struct{}
)

// Clause is a condition and the block that it guards.
type Clause struct {
	Condition Expr
	Body      []Stat
}
