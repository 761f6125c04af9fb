package provider

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

const address = "registry.terraform.io/bqschema/bqschema"

// heapBallastSize reduces the frequency of garbage collections. Each call allocates much and
// retains little, so the heap would stay at its minimum size and be collected constantly.
const heapBallastSize = 48 << 20

// Serve serves the plugin protocol until Terraform disconnects.
func Serve(version string, debug bool) error {
	var options []tf6server.ServeOpt
	if debug {
		options = append(options, tf6server.WithManagedDebug())
	} else if !slices.ContainsFunc(os.Environ(), isLogSetting) {
		// The SDK would write trace lines for Terraform to parse and discard: a third of a large plan's time.
		if err := os.Setenv("TF_LOG_SDK", "error"); err != nil {
			return err
		}
	}
	ballast := make([]byte, heapBallastSize) // never written, so not resident
	defer runtime.KeepAlive(ballast)
	return tf6server.Serve(address, func() tfprotov6.ProviderServer { return NewServer(version) }, options...)
}

func isLogSetting(entry string) bool {
	return strings.HasPrefix(entry, "TF_LOG") && !strings.HasSuffix(entry, "=")
}
