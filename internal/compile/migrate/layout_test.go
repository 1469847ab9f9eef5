package migrate

import (
	"reflect"
	"testing"

	"github.com/braid-gpu/braid/internal/compile/ir"
	"github.com/braid-gpu/braid/kernel"
)

// Each of these is wide if S is a sum, and narrow if S is the type that it adds up.
type (
	padded[S any] struct {
		N int
		S S
	}
	between[S any] struct {
		Before int8
		S      [3]S
		After  complex64
		Last   bool
	}
	endsEmpty[S any] struct {
		S   S
		End struct{}
	}
	onlyAligned[S any] struct {
		Before int8
		None   [0]S
		After  int8
	}
	nested[S any] struct {
		Flag    bool
		Between [2]between[S]
		Aligned [2]onlyAligned[S]
		Ends    [2][2]endsEmpty[S]
		Padded  padded[S]
		Least   kernel.Min[int16]
	}
)

// compareScalars checks that l locates every scalar of a part, which starts at the given offsets.
func compareScalars(t *testing.T, l *layout, narrow, wide reflect.Type, narrowOffset, wideOffset int) {
	switch narrow.Kind() {
	case reflect.Struct:
		for i := range narrow.NumField() {
			n, w := narrow.Field(i), wide.Field(i)
			compareScalars(t, l, n.Type, w.Type, narrowOffset+int(n.Offset), wideOffset+int(w.Offset))
		}
	case reflect.Array:
		for i := range narrow.Len() {
			n, w := narrow.Elem(), wide.Elem()
			compareScalars(t, l, n, w, narrowOffset+i*int(n.Size()), wideOffset+i*int(w.Size()))
		}
	default:
		wantSum := ir.Void
		if narrow != wide {
			wantSum = ir.TypeOfKind(narrow.Kind().String())
		}
		if offset, sum := l.locate(narrowOffset); offset != wideOffset || sum != wantSum {
			t.Errorf("the %v at %d is located at %d as a sum of %v, want %d and %v", narrow, narrowOffset, offset, sum, wideOffset, wantSum)
		}
	}
}

func compareLayouts[T kernel.Number](t *testing.T) {
	narrow, wide := reflect.TypeFor[nested[T]](), reflect.TypeFor[nested[kernel.Sum[T]]]()
	l := knownLayouts{}.of(wide)
	if l.narrow != int(narrow.Size()) || l.align != narrow.Align() {
		t.Errorf("got %d bytes aligned to %d, want %d and %d", l.narrow, l.align, narrow.Size(), narrow.Align())
	}
	compareScalars(t, l, narrow, wide, 0, 0)
}

func TestTheNarrowLayoutIsTheCompilers(t *testing.T) {
	t.Run("int8", compareLayouts[int8])
	t.Run("uint16", compareLayouts[uint16])
	t.Run("int32", compareLayouts[int32])
	t.Run("float32", compareLayouts[float32])
	t.Run("float64", compareLayouts[float64])
	t.Run("int", compareLayouts[int])
}

func TestOtherTypesNeedNoMigration(t *testing.T) {
	type lookalike struct {
		_                [0]float32
		total, imaginary uint64 //nolint:unused // only their names matter
	}
	for _, typ := range []reflect.Type{
		reflect.TypeFor[nested[float32]](),
		reflect.TypeFor[lookalike](),
	} {
		k := &ir.Kernel{Params: []ir.Param{{Role: ir.Array, Bytes: int(typ.Size())}}}
		if got, err := Kernel(k, []reflect.Type{typ}); got != k || err != nil {
			t.Errorf("a kernel that takes %v is not returned as it is; the error is %v", typ, err)
		}
	}
}
