// Package geometry gives the language tests types and helpers that live in another package.
package geometry

// A Point is a position in the plane.
type Point struct{ X, Y int32 }

// Minus returns the step from q to p.
func (p Point) Minus(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Turn rotates p by a right angle.
func (p *Point) Turn() { p.X, p.Y = -p.Y, p.X }

// Area returns twice the signed area of a polygon.
func Area(corners ...Point) (area int) {
	for i, p := range corners {
		area += cross(p, corners[(i+1)%len(corners)])
	}
	return area
}

func cross(p, q Point) int { return int(p.X)*int(q.Y) - int(p.Y)*int(q.X) }
