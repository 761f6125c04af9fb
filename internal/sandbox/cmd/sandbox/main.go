// Command sandbox serves a local BigQuery until it is interrupted.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	settings := sandbox.Settings{NoLog: true}
	portText := flag.String("port", cmp.Or(os.Getenv("PORT"), "9050"), "port on 127.0.0.1, or 0 for a free one (also $PORT)")
	datasets := flag.String("datasets", os.Getenv("DATASETS"), "datasets to create, as project.dataset,project.dataset (also $DATASETS)")
	flag.StringVar(&settings.StorageEndpoint, "storage-endpoint", "", "`URL` of a local Cloud Storage emulator, for loading gs:// objects")
	flag.DurationVar(&settings.Latency, "latency", 0, "delay of every request")
	flag.DurationVar(&settings.PageLatency, "page-latency", 0, "additional delay of every page of rows")
	flag.IntVar(&settings.PageSize, "page-size", 0, "maximum number of rows in one page")
	flag.DurationVar(&settings.UpdateWindow, "update-window", 0, "allow 5 updates of a table in this time; BigQuery's is 10s")
	flag.Parse()

	port, err := strconv.Atoi(*portText)
	if err != nil {
		return fmt.Errorf("the port must be a number, not %q", *portText)
	}
	server, err := sandbox.Start(port)
	if err != nil {
		return fmt.Errorf("%w; choose another port with PORT=", err)
	}
	defer server.Close()
	server.Configure(func(s *sandbox.Settings) { *s = settings })
	for name := range strings.FieldsSeq(strings.ReplaceAll(*datasets, ",", " ")) {
		dot := strings.LastIndex(name, ".")
		if dot < 1 {
			return fmt.Errorf("write dataset %q as project.dataset", name)
		}
		if err := server.CreateDataset(name[:dot], name[dot+1:]); err != nil {
			return err
		}
	}
	fmt.Printf(`A local BigQuery is listening, and keeps its data until you stop it. To use it:

  export GOOGLE_BIG_QUERY_CUSTOM_ENDPOINT=%[1]s
  export GOOGLE_OAUTH_ACCESS_TOKEN=sandbox

To create a dataset:

  curl %[1]sprojects/my-project/datasets -d '{"datasetReference": {"datasetId": "raw"}}'
`, server.Endpoint())
	<-ctx.Done()
	return nil
}
