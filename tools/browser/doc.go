// Package browser has only tests, which use the dashboard's page in Chromium. To save what they see, as for the manual:
//
//	go test -tags full ./tools/browser -screenshots DIRECTORY
package browser
