// Package translate turns the bodies that Azure Resource Manager returns into
// the model's resources, and activity records into its changes. It has
// authority over which types are watched and what each of their states means.
// It does no I/O and reads no clock.
//
// Each type is one file, and one line in [Kinds]. Its struct names the only
// fields that are kept, so nothing else can reach a finding or a recording.
//
// A type that is not watched is passed over. A body that does not decode is an
// error, and leaves what was known as it was. A state that this package does
// not know makes its resource unknown, neither healthy nor faulty.
package translate
