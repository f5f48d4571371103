package bench_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkWeight reports what the library adds to the binary of a host that has net/http. Templates
// call methods by name, as expr does, so with either the linker keeps every exported method.
func BenchmarkWeight(b *testing.B) {
	for _, host := range []struct{ name, tags, ldflags string }{
		{"plain", "", ""},
		{"stripped", "", "-s -w"},
		{"withTemplates", "template", ""},
	} {
		b.Run(host.name, func(b *testing.B) {
			size := func(tags string) float64 {
				info, err := os.Stat(build(b, "./testdata/host", "CGO_ENABLED=0", "-tags", tags, "-ldflags", host.ldflags))
				require.NoError(b, err)
				return float64(info.Size()) / 1e6
			}
			var without, with float64
			for b.Loop() {
				without, with = size(host.tags), size("hooks,"+host.tags)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(without, "MB/host")
			b.ReportMetric(with-without, "MB/added")
		})
	}
}
