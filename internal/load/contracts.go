package load

import (
	"context"
	"errors"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/infer"
	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

// ContractOptions are the inference options that apply to a check and not to a load.
var ContractOptions = []string{"root_type", "import_paths"}

// OmitContracts removes the contracts from the files of the request. They have no rows and the table has its
// types, so adding, editing or deleting one changes no load. Only the files that prior lacks are opened.
func (r *Request) OmitContracts(ctx context.Context, prior State) error {
	isContract := make([]bool, len(r.Files))
	err := forEachFile(ctx, r.Files, func(ctx context.Context, i int) error {
		_, isLoaded := prior.Files[r.Files[i].Name]
		isContract[i] = !isLoaded && infer.IsContract(ctx, r.Files[i], r.Options)
		return nil
	})
	if err != nil || !slices.Contains(isContract, true) {
		return err
	}
	var dataFiles []source.File
	for i, file := range r.Files {
		if !isContract[i] {
			dataFiles = append(dataFiles, file)
		}
	}
	if len(dataFiles) == 0 && !prior.AllowsMissingFiles(*r) {
		return errors.New("the files are contracts, which have no rows to load: name the data files, or set format to theirs")
	}
	r.Files = dataFiles
	return nil
}
