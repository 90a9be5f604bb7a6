//go:build !unix

package service

import "math"

func maxOpenFiles() int { return math.MaxInt32 }
