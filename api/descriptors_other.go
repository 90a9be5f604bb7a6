//go:build !unix

package api

import "math"

func maxOpenFiles() int { return math.MaxInt32 }
