// Package realapis tests the generator on public API modules. It is a module of
// its own so that they stay out of the module graph of opsgen's users.
package realapis
