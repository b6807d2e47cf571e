// Package ops already declares names that the output would import.
package ops

func write() {}

var aapiv1 int
