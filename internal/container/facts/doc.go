// Package facts holds what an attempt saw, as plain data. Collectors fill it in, the evidence keeps it, and judges read it.
package facts
