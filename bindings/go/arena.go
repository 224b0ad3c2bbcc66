package srload

import (
	"runtime"
	"unsafe"
)

// arena holds the text that cells point to. C may follow only pointers to pinned memory, and to pin
// a string costs more than to copy a short one. So the arena has a block that stays pinned.
type arena struct {
	block     []byte
	used      int
	elsewhere int // This adds up the bytes outside the block that cells may point to.

	blockPinner runtime.Pinner
	otherPinner runtime.Pinner // It holds those other bytes.
}

const (
	firstBlockBytes = 1 << 10
	pinFromBytes    = 4 << 10 // To copy this much takes about as long as to pin it.
)

func newArena() *arena {
	a := &arena{block: make([]byte, firstBlockBytes)}
	a.blockPinner.Pin(&a.block[0])
	runtime.SetFinalizer(a, func(a *arena) {
		a.blockPinner.Unpin()
		a.otherPinner.Unpin()
	})
	return a
}

func (a *arena) size() int {
	return a.used + a.elsewhere
}

// copy returns the address of a copy of the text, which lasts until the next reset.
func (a *arena) copy(text string) uintptr {
	if len(text) >= len(a.block)-a.used {
		a.grow(len(text))
	}
	room := a.block[a.used:]
	a.used += copy(room, text)
	return uintptr(unsafe.Pointer(unsafe.SliceData(room)))
}

// takesShort says whether copyShort may be given this text.
func (a *arena) takesShort(text string) bool {
	return 4 <= len(text) && len(text) <= 16 && len(a.block)-a.used >= 16
}

// copyShort is as copy, by four moves that overlap. It has no branch on the size, which a processor
// cannot predict.
func (a *arena) copyShort(text string) uintptr {
	to, from := unsafe.Pointer(&a.block[a.used]), unsafe.Pointer(unsafe.StringData(text))
	last, step := len(text)-4, len(text)>>3<<2
	*(*[4]byte)(to) = *(*[4]byte)(from)
	*(*[4]byte)(unsafe.Add(to, step)) = *(*[4]byte)(unsafe.Add(from, step))
	*(*[4]byte)(unsafe.Add(to, last-step)) = *(*[4]byte)(unsafe.Add(from, last-step))
	*(*[4]byte)(unsafe.Add(to, last)) = *(*[4]byte)(unsafe.Add(from, last))
	a.used += len(text)
	return uintptr(to)
}

func (a *arena) copyWithNUL(text string) uintptr {
	address := a.copy(text) // That leaves a byte to spare.
	a.block[a.used] = 0
	a.used++
	return address
}

// hold is as copy, for bytes that do not change until the reset. It pins a long text where it lies.
func (a *arena) hold(text string) uintptr {
	if room := a.block[a.used:]; len(text) < min(len(room), pinFromBytes) {
		a.used += copy(room, text)
		return uintptr(unsafe.Pointer(&room[0]))
	}
	if len(text) < pinFromBytes {
		return a.copy(text)
	}
	a.otherPinner.Pin(unsafe.StringData(text))
	a.elsewhere += len(text)
	return uintptr(unsafe.Pointer(unsafe.StringData(text)))
}

// grow begins another block. Cells still point to the old one, so that stays pinned.
func (a *arena) grow(wanted int) {
	a.otherPinner.Pin(&a.block[0])
	a.blockPinner.Unpin()
	a.elsewhere += len(a.block)
	a.block, a.used = make([]byte, max(2*len(a.block), wanted+1)), 0
	a.blockPinner.Pin(&a.block[0])
}

func (a *arena) reset() {
	if a.used = 0; a.elsewhere > 0 {
		a.elsewhere = 0
		a.otherPinner.Unpin()
	}
}
