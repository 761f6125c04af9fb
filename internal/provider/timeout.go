package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
)

// withTimeout limits an operation to its entry in a timeouts block, or else to defaultTimeout.
func withTimeout(ctx context.Context, operation string,
	getTimeout func(context.Context, time.Duration) (time.Duration, diag.Diagnostics), defaultTimeout time.Duration, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc) {
	timeout, timeoutDiags := getTimeout(ctx, defaultTimeout)
	diags.Append(timeoutDiags...)
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the %s timeout of %s expired", operation, timeout))
}

const timeoutsDescription = "The maximum duration of each operation."

// newTimeoutsBlock adds the description that the library's block lacks.
func newTimeoutsBlock(ctx context.Context, operations timeouts.Opts) schema.Block {
	block, _ := timeouts.Block(ctx, operations).(schema.SingleNestedBlock)
	block.MarkdownDescription = timeoutsDescription
	return block
}
