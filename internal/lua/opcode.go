package lua

// instruction carries its constant with it, where a table of constants would
// cost each use an index and a bounds check. In the comments below, A, B and C
// are registers, and a, b and c the plain numbers.
type instruction struct {
	op      opcode
	a, b, c uint8
	n       int32 // usually where to jump
	k       Value // a string here is hashed
}

type opcode uint8

// toTop, as a count of values, means all up to the stack's top, which the
// instruction that made them has set.
const toTop = 255

const (
	// These only write A, and do so last, so the compiler may redirect them.

	opMove       opcode = iota // A = B
	opConstant                 // A = k
	opGetUpvalue               // A = upvalue b
	opGetGlobal                // A = env[k]
	opGetIndex                 // A = B[C]
	opGetField                 // A = B[k], for a string
	opGetItem                  // A = B[k], for the integer n+1
	opAdd                      // A = B + C; n is the operator's token
	opSubtract
	opMultiply
	opDivide
	opModulo
	opPower
	opAddK // A = B + k, for a number
	opSubtractK
	opMultiplyK
	opDivideK
	opModuloK
	opPowerK
	opNegate  // A = -B
	opNot     // A = not B
	opLength  // A = #B
	opConcat  // A = B .. ... .. C
	opClosure // A = a closure of child n

	opNil        // b registers from A = nil
	opSetUpvalue // upvalue b = A
	opSetGlobal  // env[k] = A
	opSetIndex   // A[B] = C
	opSetField   // A[k] = C, for a string
	opMethod     // A, A+1 = B[k], B
	opNewTable   // A = a table with room for n items and k other keys
	opSetList    // the b values after A become A's items from n+1
	opVararg     // b registers from A = ...
	opClose      // close the upvalues from A on

	// These jump forwards if the truth of their test is c.

	opTest          // A
	opEqual         // A == B
	opEqualK        // A == k
	opLess          // A < B
	opLessEqual     // A <= B
	opLessK         // A < k, for a number
	opLessEqualK    // A <= k
	opGreaterK      // k < A
	opGreaterEqualK // k <= A

	opJump // forwards
	opLoop // backwards

	// A numeric loop has its counter, limit, step and variable from A on.
	opForPrepare
	opForLoop
	// A generic loop has its function, state, control and a guess at the control's
	// cursor from A on, and then b variables.
	opForIterate

	opCall     // c results from A = A(the b values after it)
	opTailCall // the same, in place of this call; an opReturn follows, for a native function
	opReturn   // return b values from A
)

func (op opcode) onlyWritesA() bool { return op <= opClosure }

// iteratorSlots is how many registers precede the variables of a generic loop.
const iteratorSlots = 4

// prototype is a compiled function.
type prototype struct {
	code       []instruction
	registers  int
	parameters int
	isVararg   bool
	hasArg     bool // the register after the parameters is the variable arg
	fillsArg   bool // and holds the extra arguments

	captures []capture
	children []*prototype

	chunk *Chunk
	lines []int32       // by instruction
	names []operandName // in order of instruction
}

// capture says where a new closure finds an upvalue in the function that makes it.
type capture struct {
	isRegister bool
	index      uint8
}

// operandName says which variable an instruction's operand came from, for errors.
type operandName struct {
	pc       int32
	register uint8
	kind     nameKind
	name     string
}

type nameKind uint8

const (
	unnamed nameKind = iota
	localName
	upvalueName
	globalName
	fieldName
	methodName
	iteratorName
)

var nameKinds = [...]string{
	localName: "local", upvalueName: "upvalue", globalName: "global", fieldName: "field", methodName: "method",
}
