package algebra

import "fmt"

// The namespaces of the functions that queries call by IRI.
const (
	MathNamespace = "http://www.w3.org/2005/xpath-functions/math#"
)

// DescribeArity puts a number of arguments into words, such as "2 or 3 arguments".
func DescribeArity(least, most int) string {
	switch {
	case most == many:
		return fmt.Sprintf("%d or more arguments", least)
	case most == least+1:
		return fmt.Sprintf("%d or %d arguments", least, most)
	case most != least:
		return fmt.Sprintf("%d to %d arguments", least, most)
	case least == 1:
		return "1 argument"
	default:
		return fmt.Sprintf("%d arguments", least)
	}
}
