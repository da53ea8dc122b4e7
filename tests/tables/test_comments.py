import pytest

from coastlock.tables.delimited import rows_of


@pytest.mark.parametrize(
    ("line", "is_comment"),
    [
        ("#2 fault,0.5,1.5,2.5", False),
        ("#ball,0.5,1.5,2.5", False),
        ("# ball,0.5,1.5,2.5", True),
        ("#1.5,0.5,1.5,2.5", True),
        ("#saved on Monday,by hand,,", True),
    ],
)
def test_a_class_whose_name_starts_with_a_hash_is_no_comment(line, is_comment):
    first, _ = rows_of(memoryview(f"{line}\nsound,1.5,2.5,3.5\n".encode()))
    assert first.is_comment == is_comment
