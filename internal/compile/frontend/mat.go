package frontend

// This file lowers the methods of kernel.Mat, Vol and Vol4.

import "go/types"

// matMethod lowers a method of a Mat whose elements have type elem.
func (f *frame) matMethod(name string, elem types.Type, mat *ref, args []value) value {
	switch name {
	case "Rows":
		return scalar(mat.rows)
	case "Cols":
		return scalar(mat.columns)
	}

	row := mat.withLength(mat.columns)
	row.row = f.checkedIndex(args[0].word, mat.rows)
	if name == "Row" {
		return reference(row)
	}

	column := f.checkedIndex(args[1].word, mat.columns)
	element := f.pointerToElement(row, elem, column)
	switch name {
	case "At":
		return f.load(element, elem)
	case "Ptr":
		return reference(element)
	}
	f.store(element, elem, args[2]) // Set is the only method left
	return value{}
}

// volMethod lowers a method of a Vol whose elements have type elem.
func (f *frame) volMethod(name string, elem types.Type, vol *ref, args []value) value {
	switch name {
	case "Planes":
		return scalar(vol.planes)
	case "Rows", "Cols":
		return f.matMethod(name, elem, vol, args)
	}

	mat := vol.clone()
	mat.plane = f.checkedIndex(args[0].word, vol.planes)
	if name == "Plane" {
		return reference(mat)
	}
	return f.matMethod(name, elem, mat, args[1:]) // At, Set or Ptr
}

// vol4Method lowers a method of a Vol4 whose elements have type elem.
func (f *frame) vol4Method(name string, elem types.Type, vol4 *ref, args []value) value {
	switch name {
	case "Vols":
		return scalar(vol4.vols)
	case "Planes", "Rows", "Cols":
		return f.volMethod(name, elem, vol4, args)
	}

	vol := vol4.clone()
	vol.vol = f.checkedIndex(args[0].word, vol4.vols)
	if name == "Vol" {
		return reference(vol)
	}
	return f.volMethod(name, elem, vol, args[1:]) // At, Set or Ptr
}
