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
