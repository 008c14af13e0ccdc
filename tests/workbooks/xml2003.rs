//! XML Spreadsheet 2003.

use crate::common::Sandbox;
use crate::{extract, extract_as, lines, table};

const BOOK: &str = r##"<?xml version="1.0"?>
<?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
 <DocumentProperties><Author>Stores</Author></DocumentProperties>
 <CustomDocumentProperties><Batch_x0020_no dt:dt="float">7</Batch_x0020_no></CustomDocumentProperties>
 <Styles><Style ss:ID="y"><Interior ss:Color="#FFFF00"/></Style><Style ss:ID="d" ss:Parent="y"><NumberFormat ss:Format="Short Date"/></Style><Style ss:ID="t"><NumberFormat ss:Format="Short Time"/></Style></Styles>
 <Names><NamedRange ss:Name="Codes" ss:RefersTo="=Stock!R1C1:R2C1"/></Names>
 <Worksheet ss:Name="Old"><Table><Row><Cell><Data ss:Type="String">x</Data></Cell></Row></Table>
  <WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions></Worksheet>
 <Worksheet ss:Name="Stock"><Table><Column ss:Index="3" ss:StyleID="d"/>
  <Row><Cell><Data ss:Type="String">sku</Data></Cell><Cell><Data ss:Type="String">qty</Data></Cell><Cell><Data ss:Type="String">at</Data></Cell></Row>
  <Row><Cell ss:HRef="https://example.com/a" ss:MergeDown="1"><ss:Data ss:Type="String">0<B>07</B></ss:Data></Cell>
   <Cell ss:Formula="=1+0.5"><Data ss:Type="Number">1.5</Data><Comment ss:Author="Desk"><Data>Recount</Data></Comment></Cell>
   <Cell><Data ss:Type="DateTime">2024-01-31T00:00:00.000</Data></Cell></Row>
  <Row ss:Hidden="1"><Cell ss:Index="3" ss:StyleID="t"><Data ss:Type="DateTime">1899-12-31T08:30:00.000</Data></Cell></Row>
  <Row ss:Index="5"><Cell ss:MergeAcross="1"><Data ss:Type="Boolean">1</Data></Cell><Cell><Data ss:Type="Number">45323</Data></Cell></Row>
 </Table></Worksheet>
</Workbook>"##;

#[test]
fn it_is_read_as_any_workbook_is_under_either_name() {
    for name in ["in.xls", "in.xml"] {
        let outcome = extract_as("csv", &Sandbox::with(&[(name, BOOK)]), name, "");
        assert_eq!(lines(outcome), "sku,qty,at/007,1.5,2024-01-31/,,08:30:00/true,,2024-02-01");
    }
    let book = BOOK.as_bytes();
    assert_eq!(table(book, "range = 'Codes'"), "sku/007");
    assert_eq!(
        table(book, "range = 'Stock!A1:B5'\nmerged = 'fill'\nhidden_rows = 'skip'"),
        "sku,qty/007,1.5/true,true"
    );
    let keys = "limit = 1\ncolumns = [{ take = 'document.authors' }, { take = 'document.custom.Batch no' },
        { take = 'cell.formula', column = 2 }, { take = 'cell.comment', column = 2 }, { take = 'cell.hyperlink.address', column = 1 },
        { take = 'cell.fill', column = 3 }, { take = 'cell.text', column = 3 }]";
    assert_eq!(
        table(book, keys).split_once('/').unwrap().1,
        "Stores,7,1+0.5,Recount,https://example.com/a,#FFFF00,1/31/24"
    );
}

#[test]
fn it_is_in_the_encoding_that_it_declares() {
    let text = BOOK.replace("\"1.0\"", "\"1.0\" encoding=\"windows-1252\"").replace(">sku<", ">n°<");
    assert_eq!(table(&encoding_rs::WINDOWS_1252.encode(&text).0, "range = 'Codes'"), "n°/007");
}

#[test]
fn one_that_is_cut_short_or_other_xml_is_refused() {
    extract(&BOOK.as_bytes()[..BOOK.len() - 30], "").exits(1, &["book.xlsx", "cut short"]);
    let sandbox = Sandbox::with(&[("in.xml", "<?xml version='1.0'?><orders><order/></orders>")]);
    extract_as("csv", &sandbox, "in.xml", "").exits(1, &["only XML Spreadsheet 2003"]);
}
