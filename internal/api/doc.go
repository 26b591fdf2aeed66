// Package api has only a test, which holds the exported names to their record in testdata. To add names to that:
//
//	go test ./internal/api -record
package api
