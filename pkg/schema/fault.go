package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// maxShown is how many faults a message spells out.
const maxShown = 10

// Fault is one way in which a document does not fit its schema.
type Fault struct {
	// Path leads from the document's root to the value at fault.
	Path []string
	// Problem never quotes the value, which may be a secret.
	Problem string
}

func (f Fault) String() string {
	if len(f.Path) == 0 {
		return f.Problem
	}
	return fmt.Sprintf("%.120s: %s", strings.Join(f.Path, "."), f.Problem)
}

// Faults is the error of a document that does not fit its schema, sorted by path.
type Faults []Fault

func (f Faults) Error() string { return f.join("; ") }

func (f Faults) join(separator string) string {
	var parts []string
	for _, fault := range f[:min(len(f), maxShown)] {
		parts = append(parts, fault.String())
	}
	if len(f) > maxShown {
		parts = append(parts, fmt.Sprintf("and %d more", len(f)-maxShown))
	}
	return strings.Join(parts, separator)
}

func explain(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return collect(invalid)
	}
	return err
}

// collect flattens the validator's trees, which are in map order, into sorted faults.
func collect(trees ...*jsonschema.ValidationError) Faults {
	var faults Faults
	for _, tree := range trees {
		faults = append(faults, flatten(tree)...)
	}
	compare := func(a, b Fault) int { return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Problem, b.Problem)) }
	slices.SortFunc(faults, compare)
	return slices.CompactFunc(faults, func(a, b Fault) bool { return compare(a, b) == 0 })
}

func flatten(e *jsonschema.ValidationError) Faults {
	each := func(names []string, problem string) (faults Faults) {
		for _, name := range names {
			faults = append(faults, Fault{append(slices.Clip(e.InstanceLocation), name), problem})
		}
		return faults
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		return each(k.Missing, "is required")
	case *kind.AdditionalProperties:
		return each(k.Properties, "is not a known property")
	case *kind.PropertyNames:
		// The validator reuses this error's location for later values, so it cannot be trusted.
		return Faults{{Problem: fmt.Sprintf("%.80q is not allowed as a property name", k.Property)}}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return collect(e.Causes...)
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) > 0 {
			return Faults{{e.InstanceLocation, alternatives(e)}}
		}
	}
	return Faults{{e.InstanceLocation, describe(e.ErrorKind)}}
}

func alternatives(e *jsonschema.ValidationError) string {
	var reasons []string
	for _, cause := range e.Causes {
		faults := collect(cause)
		for i, fault := range faults {
			faults[i].Path = fault.Path[min(len(e.InstanceLocation), len(fault.Path)):]
		}
		reasons = append(reasons, faults.join(", "))
	}
	return fmt.Sprintf("fits no alternative (%.400s)", strings.Join(reasons, " | "))
}

// describe rewords the validator's messages that quote the value or round a number.
func describe(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Format:
		return "is not a valid " + k.Want
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	}
	return fmt.Sprintf("%.400s", k.LocalizedString(message.NewPrinter(language.English)))
}

func decimal(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
