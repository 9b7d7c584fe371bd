<?xml version="1.0" encoding="UTF-8"?>
<Enrolments xmlns="urn:example:enrolments" programme="Skyways" count="5">
  <Members>
    <Member id="2001">
      <Card>0004410001</Card>
      <Name><Given>Member</Given><Family>A</Family></Name>
      <Email>a@example.com</Email>
      <BirthDate>1990-04-12</BirthDate>
      <Address country="CH"><City>Zürich</City></Address>
    </Member>
    <Member id="2002">
      <Name><Family>B &amp; Co</Family></Name>
      <Email>b@example.com</Email>
      <Address country="GB"><City><![CDATA[Stoke-on-Trent]]></City></Address>
    </Member>
    <!-- The email address of the first. -->
    <Member id="2003">
      <Name><Given>Member</Given><Family>C</Family></Name>
      <Email>A@example.com</Email>
    </Member>
    <!-- No such day. -->
    <Member id="2004">
      <Name><Given>Member</Given><Family>D</Family></Name>
      <BirthDate>1985-02-30</BirthDate>
    </Member>
    <Member id="2005">
      <Name><Given>Member</Given><Family>E</Family></Name>
      <Email/>
    </Member>
  </Members>
</Enrolments>
