package load

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/bq"
)

// A job has up to 64 labels of 63 characters. It lists each file as a digest of the name and a digest of the content.
// The names and values of labels are a stored format.
const (
	nameDigestLength, contentDigestLength = 9, 12
	filesPerLabel                         = 3
	maxFilesPerJob                        = 60 * filesPerLabel

	filesLabelPrefix = "bqschema_files_"
	// attemptLabel distinguishes a job from another that was inserted with the same id.
	attemptLabel = "bqschema_attempt"
	// firstLabel marks a job that found the table empty or truncated it.
	firstLabel = "bqschema_first"
	// unlistedLabel marks a job that had more than maxFilesPerJob files.
	unlistedLabel = "bqschema_unlisted"
	// ownerLabel is Request.hashEntries of a request that truncates.
	ownerLabel = "bqschema_owner"
	// logEndLabel is the value of a checkpoint.
	logEndLabel = "bqschema_log_end"
)

var digestEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

// fileDigest is a file as labels list it.
type fileDigest struct{ name, content string }

func computeDigest(text string, length int) string {
	sum := sha256.Sum256([]byte(text))
	return digestEncoding.EncodeToString(sum[:10])[:length]
}

// recordSelector is part of each digest, because record_path and sheet select other records from the same bytes.
func (r Request) recordSelector() string {
	return r.Options.RecordPath + strings.ToLower(r.Options.Sheet)
}

func (r Request) digestName(name string) string {
	return computeDigest(name+"\x00"+r.recordSelector(), nameDigestLength)
}

func (r Request) digestContent(contentMD5, partitions string) string {
	return r.digestCopy(contentMD5+partitions, 0)
}

// digestCopy uses the copyIndex by which the first release numbered files with equal content.
func (r Request) digestCopy(content string, copyIndex int) string {
	return computeDigest(content+strconv.Itoa(copyIndex)+"\x00"+r.recordSelector(), contentDigestLength)
}

// buildLabels lists up to maxFilesPerJob digests. Only a job that truncates has more.
func (r Request) buildLabels(digests []fileDigest) map[string]string {
	labels := map[string]string{}
	for i, digest := range digests[:min(len(digests), maxFilesPerJob)] {
		labels[fmt.Sprint(filesLabelPrefix, i/filesPerLabel)] += digest.name + digest.content
	}
	if len(digests) > maxFilesPerJob {
		labels[unlistedLabel] = "true"
	}
	if r.truncates() {
		labels[ownerLabel] = r.hashEntries()
	}
	return labels
}

func parseLabels(labels map[string]string) (digests []fileDigest) {
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if strings.HasPrefix(label, filesLabelPrefix) {
			digests = append(digests, parseDigests(labels[label])...)
		}
	}
	return digests
}

func parseDigests(text string) (digests []fileDigest) {
	const length = nameDigestLength + contentDigestLength
	for ; len(text) >= length; text = text[length:] {
		digests = append(digests, fileDigest{text[:nameDigestLength], text[nameDigestLength:length]})
	}
	return digests
}

// runLabelJobs lists the files of the State in the log of a recreated table, where a run without State can find them.
func (r *run) runLabelJobs(ctx context.Context) (err error) {
	if !r.needsLabelJobs {
		return nil
	}
	var digests []fileDigest
	for _, name := range slices.Sorted(maps.Keys(r.State.Files)) {
		digests = append(digests, fileDigest{r.digestName(name), r.digestStoredContent(name)})
	}
	for chunk := range slices.Chunk(digests, maxFilesPerJob) {
		labels := r.buildLabels(chunk)
		_, r.State.LogEnd, err = r.lock.log.appendJob(ctx, r.State.LogEnd, labels, func(id bq.JobID) (*bq.FinishedJob, error) {
			return r.client.RunLabelJob(ctx, id, labels)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
