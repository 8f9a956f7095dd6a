import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from mdlsweep.models.linear import delimited
from mdlsweep.models.linear.tables import Options, read_table

CLEAN = "a,b,y\n1.5,-2,3\n4,0.25,6\n7,8,1e-3\n2,5,9\n"
VALUES = np.array([[1.5, -2, 3], [4, 0.25, 6], [7, 8, 1e-3], [2, 5, 9]])
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "y"])
BODY = CLEAN.removeprefix("a,b,y\n")


@pytest.fixture
def read(tmp_path):
    def read(text, response="y", ignore=(), decimal=None, missing="refuse", name="table.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_table(tmp_path / name, Options(response, ignore, decimal, missing)).values

    return read


SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "title": "My data\n" + CLEAN,
    "padded title": "My data,,\n,,\n" + CLEAN,
    "title with a comma": "My data, 2004\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN,
    "letter case": CLEAN.replace("y", " Y "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "minus sign": CLEAN.replace("-2", "\N{MINUS SIGN}2"),
    "index": FRAME.set_axis([7, 3, 9, 1]).to_csv(),
    "index of words": FRAME.set_axis(list("pqrs")).to_csv(),
    "index saved twice": FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "named index": FRAME.to_csv(index_label="ID"),
    "R's row names": FRAME.set_axis([1, 2, 3, 4]).to_csv(index_label=False),
    "counted names": CLEAN.replace("a,b", "0,1"),
    "savetxt": "# " + CLEAN,
    "savetxt with spaces": "# " + CLEAN.replace(",", " "),
    "some trailing commas": CLEAN.replace("6\n", "6,,\n"),
    "odd comments": '# "Sizes\n# \n#\n' + CLEAN,
    "bars": CLEAN.replace(",", "|"),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "long preamble": "# run 7, of 9\n" * 500 + CLEAN,
    "comments without spaces": "#one,two,three\n" + CLEAN,
    "titles": "Sales, by town\nExported 2004\n" + CLEAN,
    "quoted cells": FRAME.to_csv(index=False, quoting=1),
    "padded quotes": FRAME.to_csv(index=False, quoting=1).replace(",", ", "),
    "a name on two lines": CLEAN.replace("a,", '"a\n(m)",'),
    "a subset of R's rows": FRAME.set_axis(list("1347")).to_csv(index_label=False, sep=" ", quoting=2),
    "Windows-1252": CLEAN.replace("a", "Maß").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "response first": FRAME[["y", "a", "b"]].to_csv(index=False),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_values(read, form):
    np.testing.assert_array_equal(read(SAVED[form]), VALUES)


def test_without_a_header_no_row_is_lost_and_columns_are_numbered(read):
    np.testing.assert_array_equal(read(BODY, None), VALUES)
    np.testing.assert_array_equal(read("My data\n" + BODY, "1"), VALUES[:, [1, 2, 0]])
    np.testing.assert_array_equal(read(BODY.replace(",", ";").replace(".", ","), None), VALUES)


def test_true_and_false_are_1_and_0(read):
    np.testing.assert_array_equal(read("a,y\nTrue,2\nFALSE,4\n"), [[1, 2], [0, 4]])
    np.testing.assert_array_equal(read("True,False\nFalse,False\n", None), [[1, 0], [0, 0]])
    np.testing.assert_array_equal(read(",a,y\nr1,True,False\nr2,False,True\n"), [[1, 0], [0, 1]])


@pytest.mark.parametrize("name", ["t.data", "t.dat", "t.CSV", "t", "t.csv.gz"])
def test_text_may_have_any_suffix_and_be_compressed(read, name):
    data = gzip.compress(CLEAN.encode()) if name.endswith(".gz") else CLEAN
    np.testing.assert_array_equal(read(data, name=name), VALUES)
    with pytest.raises(ValueError, match="cannot be read"):
        read(gzip.compress(CLEAN.encode())[:-20], name="cut.csv.gz")


def test_a_name_saved_as_windows_1252_is_found(read):
    np.testing.assert_array_equal(read(CLEAN.replace("y", "Größe").encode("cp1252"), "Größe"), VALUES)


@pytest.mark.parametrize("cell", ["", "NA", "nan", "#N/A", "?", "NULL"])
def test_rows_with_missing_values_are_dropped_and_counted_on_request(tmp_path, cell):
    (tmp_path / "t.csv").write_text(f"a,b,y,note\n1,{cell},2,p\n3,4,5,{cell}\n6,7,{cell},q\n8,9,1,r\n")
    with pytest.raises(ValueError, match=r"line 2, column 'b'.*`missing: drop`"):
        read_table(tmp_path / "t.csv", Options("y", ("note",)))
    table = read_table(tmp_path / "t.csv", Options("y", ("note",), missing="drop"))
    assert (table.values.tolist(), table.dropped) == ([[3, 4, 5], [8, 9, 1]], 2)


def test_dropping_rows_hides_no_other_fault(read):
    for text, message in {"a,y\n1,2\nx,3\n": "'x' is not a number", "a,y\n1,\n,3\n": "every row"}.items():
        with pytest.raises(ValueError, match=message):
            read(text, missing="drop")


def test_a_sparse_first_row_is_data(read):
    text = "p,,,1.5\nq,1,4,2\nr,3,1,5\ns,2,8,1\n"
    with pytest.raises(ValueError, match="line 1, column '2': the cell is empty"):
        read(text, None, ("1",))
    np.testing.assert_array_equal(read(text, None, ("1", "2", "3")), [[1.5], [2], [5], [1]])


def test_spaces_between_numbers_may_be_followed_by_a_tab(read):
    np.testing.assert_array_equal(
        read('1.5  0  4\t"red oak"\n2  0  7\t"ash"\n', None, ("4",)), [[1.5, 0, 4], [2, 0, 7]]
    )


def test_a_row_may_lack_a_last_cell_that_is_ignored(read):
    np.testing.assert_array_equal(
        read("a,y,note\n3,2\n5,4,p\n1,7,q\n", ignore=("note",)), [[3, 2], [5, 4], [1, 7]]
    )


def test_one_column(read):
    np.testing.assert_array_equal(read("x\n3\n1.5\n", None), [[3], [1.5]])


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("notes", [["", "a, b", 'c\n"d"', "1,5"], ["lot; 7"] * 4, ["lot 7"] * 4])
def test_an_ignored_column_may_hold_anything(read, notes, separator):
    text = FRAME.assign(Note=notes).to_csv(index=False, sep=separator, quoting=2 * (separator == " "))
    np.testing.assert_array_equal(read(text, ignore=("note",)), VALUES)


def test_the_decimal_mark_settles_what_could_be_thousands(read):
    np.testing.assert_array_equal(read("a;y\n1,234;5\n7;8\n", decimal=","), [[1.234, 5], [7, 8]])


REFUSED = [
    (CLEAN.replace("0.25", "n/a"), r"line 3, column 'b': the cell is empty or missing"),
    (CLEAN.replace("0.25", ""), r"line 3, column 'b': the cell is empty"),
    (CLEAN.replace("0.25", "nan"), r"line 3, column 'b': the cell is empty"),
    (CLEAN.replace("0.25", "2020_01"), r"line 3, column 'b': '2020_01' is not a number"),
    (CLEAN.replace("0.25", "0x1f"), r"'0x1f' is not a number"),
    (CLEAN.replace("0.25", '"0.25'), r"line 3: a quote is left open"),
    ("town,rooms,y\nAsh,3,250,400\nElm,5,410,900\n", "has 3 cells but the rows have 4"),
    ("town,rooms,y\nAsh,3.5,250,400\nElm,5,410,900\n", "separators of thousands"),
    ("house,y\n1,2,5\n2,4,25\n", "has 2 cells but the rows have 3"),
    (CLEAN.replace("0.25", "-inf"), r"line 3, column 'b': -inf is beyond"),
    (CLEAN.replace("0.25", "1e200"), r"line 3, column 'b': 1e\+200"),
    (CLEAN.replace("1.5,-2,3", "NA,NA,NA"), r"line 2, column 'a'"),
    (CLEAN.replace("1.5,-2,3", "1.5,,"), r"line 2, column 'b': the cell is empty"),
    (BODY.replace("-2", "x"), r"line 1 could be a header or data"),
    (CLEAN + "1,2\n", "line 6 has 2 cells"),
    (CLEAN + "1,2,3,4\n", "line 6 has 4 cells"),
    ("a,y\n1,5,2\n3,5,4\n2,5,1\n", "decimal commas"),
    ("a;y\n1,234;5\n7;8\n", "line 2, column 'a': '1,234' could be"),
    ("a;y\n1.234;5\n7;8\n", "'1.234' could be"),
    ("a;y\n1,5;5\n7;1.200\n", "line 3, column 'y'.*use one decimal mark"),
    ('a,y\n1.5,5\n7,"1,200"\n', "line 3, column 'y'.*use one decimal mark"),
    (FRAME.set_axis([0, 1, 2, "Total"]).to_csv(), "line 5 is a summary"),
    (CLEAN + "14.5,11.25,18\n", "the last row is the sum"),
    ("400,402.5,405,407.5\n3,1,4,1\n5,9,2,6\n", "line 1 could be a header"),
    (FRAME.to_csv(index_label="t"), "'t', counts the rows"),
    (FRAME.set_axis([7, 3, 9, 1]).to_csv(index_label="id"), "'id', is named like an index"),
    ("0,1,2\n" + BODY, "could be a header or data"),
    (CLEAN.replace("y", "yy"), "'y' is not a column; did you mean 'yy'"),
    (CLEAN.replace("a", "y"), "ambiguous: columns 1 and 3"),
    (BODY, "no header, so give a column's number"),
    ("y\n1\n2\n", "no columns of features"),
    ("a,b,y\n", "no rows"),
    ("", "no rows"),
    (b"PK\x03\x04\x14\x00\x06\x00 a workbook", "is not text"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "rows",
    [
        [[1, -2, 3], [-4, 5, 1], [1, 1, -7], [2, -4, 3]],  # centred: the last is minus the sum
        [[1, -2, 3], [-4, 5, 1], [3, -3, -4], [0, 0, 0]],
        [[2, 4, 6, 8], [1, 4, 7, 10]],
        [[7, 7, 7, 7], [1, 5, 2, 3]],
    ],
)
def test_data_that_resemble_totals_or_a_header_are_read(read, rows):
    np.testing.assert_array_equal(read("\n".join(",".join(map(str, row)) for row in rows), None), rows)


def test_blocks_change_no_value_and_hide_no_second_mark(read, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 20)
    values = np.random.default_rng(0).normal(size=(300, 3)) * 10.0 ** np.arange(-30, 60, 30)
    text = pd.DataFrame(values, columns=FRAME.columns).to_csv(index=False, sep=";")
    np.testing.assert_array_equal(read(text), values)
    with pytest.raises(ValueError, match=r"line 302, column 'b'.*use one decimal mark"):
        read(text + "1;2,5;3\n")


def test_a_fault_far_down_is_found(read):
    with pytest.raises(ValueError, match="line 402, column 'y'"):
        read("a,b,y\n" + BODY * 100 + "1,2,x\n")


@pytest.mark.parametrize("index", [[0, 1, 2, 3], [7, 3, 9, 1], list("pqrs")])
def test_parquet_leaves_out_its_index(read, index):
    np.testing.assert_array_equal(read(FRAME.set_axis(index).to_parquet(), name="t.parquet"), VALUES)


def test_parquet_faults_are_named(read):
    with pytest.raises(ValueError, match="row 2, column 'b': the cell is empty"):
        read(FRAME.assign(b=pd.array([1, None, 2, 3], dtype="Int64")).to_parquet(), name="t.parquet")
    with pytest.raises(ValueError, match=r"column 'b' holds .*string"):
        read(FRAME.assign(b="x").to_parquet(), name="t.parquet")
    with pytest.raises(ValueError, match="cannot be read"):
        read(CLEAN, name="t.parquet")


@pytest.mark.parametrize("stored", [VALUES, np.asfortranarray(VALUES), VALUES.astype(">f8"), VALUES > 2])
def test_npy(tmp_path, stored):
    np.save(tmp_path / "t.npy", stored)
    np.testing.assert_array_equal(read_table(tmp_path / "t.npy", Options("1")).values, stored[:, [1, 2, 0]])


class Witness:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_npy_is_never_unpickled(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[Witness(tmp_path / "unpickled")]]))
    with pytest.raises(ValueError, match="not an array of numbers"):
        read_table(tmp_path / "t.npy", Options())
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (np.ones(3), "rows by columns"),
        (np.ones((2, 2), complex), "real numbers"),
        (np.ones((0, 2)), "no rows"),
        (np.array([[1, 2], [3, -np.inf]], np.float32), "row 2, column '2': -inf"),
    ],
)
def test_npy_faults_are_named(tmp_path, stored, message):
    np.save(tmp_path / "t.npy", stored)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t.npy", Options())


def test_the_diabetes_data_are_scikit_learns():
    table = read_table(Path(__file__).parents[3] / "data" / "diabetes.csv", Options("progression"))
    np.testing.assert_array_equal(table.values, np.column_stack(load_diabetes(return_X_y=True, scaled=False)))
