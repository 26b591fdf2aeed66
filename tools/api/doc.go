// Package api has only a test, which holds the exported names to their record in tools/api/testdata. To add names to that:
//
//	go test -tags full ./tools/api -record
//
// The types are in the export format of golang.org/x/tools, which reads only its recent versions. So record again with each upgrade of that.
package api
