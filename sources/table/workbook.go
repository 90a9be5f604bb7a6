package table

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/onticdb/ontic/internal/fault"
)

// The limits of a workbook. Real ones unpack to some twenty times their size.
const (
	maxWorkbookBytes = 128 << 20
	maxUnpackedBytes = 1 << 30
	maxInflation     = 200
	smallUnpacked    = 16 << 20  // any workbook may unpack to this
	maxParsedBytes   = 32 << 20  // for a part that excelize holds in memory as a tree
	maxHeadCells     = 2_000_000 // in the first rows of all sheets
)

// bulkPart matches the parts that are streamed, or not parsed at all.
var bulkPart = regexp.MustCompile(`(?i)^xl/(worksheets/|sharedStrings|pivotCache/|media/)`)

// A workbook is an open .xlsx file.
type workbook struct {
	file     *excelize.File
	archive  *zip.Reader
	date1904 bool
	formats  map[int]numberFormat // by style
}

func openWorkbook(file io.ReaderAt, name, sheet string) (*document, error) {
	packed, err := io.ReadAll(io.LimitReader(fromStart(file), maxWorkbookBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(packed) > maxWorkbookBytes {
		return nil, fmt.Errorf("%s is over 128 MiB; save the sheet as CSV", name)
	}
	w := &workbook{formats: map[int]numberFormat{}}
	if w.archive, err = zip.NewReader(bytes.NewReader(packed), int64(len(packed))); err != nil {
		return nil, damaged(name, err)
	}
	if err := checkSizes(w.archive, len(packed)); err != nil {
		return nil, fmt.Errorf("%s %w; save the sheet as CSV", name, err)
	}
	parts, err := w.sheetParts()
	if err != nil {
		return nil, damaged(name, err)
	}
	if w.file, err = excelize.OpenReader(bytes.NewReader(packed), excelize.Options{RawCellValue: true}); err != nil {
		return nil, damaged(name, err)
	}
	grids, err := w.grids(name, sheet, parts)
	if err != nil {
		return nil, errors.Join(err, w.file.Close())
	}
	return &document{name: name, grids: grids, close: w.file.Close}, nil
}

// checkSizes goes by the sizes that the archive declares, past which archive/zip does not read.
func checkSizes(archive *zip.Reader, packed int) error {
	limit := min(max(smallUnpacked, maxInflation*uint64(packed)), maxUnpackedBytes)
	room := limit
	for _, part := range archive.File {
		if part.UncompressedSize64 > room {
			return fmt.Errorf("unpacks to over %d MiB, the limit for a workbook of its size", limit>>20)
		}
		room -= part.UncompressedSize64
		if part.UncompressedSize64 > maxParsedBytes && !bulkPart.MatchString(part.Name) {
			return fmt.Errorf("has over 32 MiB of styles or the like, in %s", quote(part.Name))
		}
	}
	return nil
}

func damaged(name string, err error) error {
	return fmt.Errorf("%s is cut off, damaged or not an Excel workbook (%w); save it again as .xlsx", name, err)
}

// sheetParts returns the archive's name for each worksheet, by the ID of its relationship.
func (w *workbook) sheetParts() (map[string]string, error) {
	text, err := fs.ReadFile(w.archive, "xl/_rels/workbook.xml.rels")
	if err != nil {
		return nil, err
	}
	var list struct {
		Relationship []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:",attr"`
			Target string `xml:",attr"`
		}
	}
	err = xml.Unmarshal(text, &list)
	parts := map[string]string{}
	for _, r := range list.Relationship {
		if path.Base(r.Type) == "worksheet" {
			part, absolute := strings.CutPrefix(r.Target, "/")
			if !absolute {
				part = path.Join("xl", part)
			}
			parts[r.ID] = part
		}
	}
	return parts, err
}

// grids returns the wanted sheet, or else all that are not hidden.
func (w *workbook) grids(name, wanted string, parts map[string]string) (grids []*grid, err error) {
	properties, err := w.file.GetWorkbookProps()
	if err != nil {
		return nil, damaged(name, err)
	}
	w.date1904 = properties.Date1904 != nil && *properties.Date1904
	headCells, seen := 0, map[string]bool{}
	for _, sheet := range w.file.WorkBook.Sheets.Sheet {
		part, isWorksheet := parts[sheet.ID]
		visible := sheet.State == "" || sheet.State == "visible"
		if isWorksheet && (wanted == "" && visible || wanted != "" && strings.EqualFold(wanted, sheet.Name)) {
			g := &grid{name: fmt.Sprintf("%s, sheet %q", name, sheet.Name), sheet: sheet.Name, date1904: w.date1904}
			if seen[part] {
				return nil, damaged(g.name, errors.New("another sheet has the same cells"))
			}
			seen[part] = true
			merges, err := w.readMerges(part)
			if err != nil {
				return nil, damaged(g.name, err)
			}
			g.scan = func() (scanner, error) { return w.scanSheet(g, part, merges) }
			g.readHead()
			for _, r := range g.head {
				headCells += len(r.cells)
			}
			if headCells > maxHeadCells {
				return nil, fmt.Errorf("%s has too many wide sheets to search; name one with ss:sheetName in the mapping", name)
			}
			grids = append(grids, g)
		}
	}
	if wanted != "" && len(grids) == 0 {
		return nil, fault.New(fault.NotFound, "%s has no sheet %q; it has %s", name, wanted, quoteAll(w.file.GetSheetList()))
	}
	return grids, nil
}
