from tests.harness import yaml_in
from tests.members.support import member, references, rows_of


def test_the_manuals_templates_take_their_files(feedport):
    for number in range(3):
        assert feedport("apply", feedport.write(yaml_in("members.md", number), "manual.yaml")).status == 0
    people = "Number,First name,Last name,Email,Born\n7,Member,A,,01.02.1990\n8,MEMBER,a,,01.02.1990\n"

    assert [row["errorCode"] for row in rows_of(feedport.run("sign-ups", feedport.write(people)))] == ["", "DM"]
    assert feedport.run("tiers", feedport.write("card,tier,action\nCARD-1001,Gold,\n")).codes == ["Y"]
    assert feedport.run("stores", feedport.write("store,name,open,region\n007,Main street,,North\n")).codes == ["Y"]
    assert member(feedport, "7")["profile"]["birthDate"] == "1990-02-01"
    assert member(feedport, "1001")["segments"] == ["Gold"]
    assert references(feedport, "store") == {"007": ("Main street", True, {"region": "North"})}
