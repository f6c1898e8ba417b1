<?xml version="1.0" encoding="UTF-8"?>
<!-- A page begins with its description, and has functions before their macros. -->
<doxygenlayout version="1.0">
  <navindex>
    <tab type="mainpage" visible="yes" title="Conventions"/>
    <tab type="filelist" visible="yes" title="Headers" intro="weft.h includes all but json.h."/>
    <tab type="classlist" visible="yes" title="Structs" intro="In a descriptor, zero means the default."/>
    <tab type="globals" visible="yes" title="Index" intro="Every name, with its header."/>
  </navindex>
  <file>
    <detaileddescription title="Overview"/>
    <memberdecl>
      <functions title=""/>
      <classes visible="yes" title="Structs"/>
      <typedefs title=""/>
      <enums title=""/>
      <defines title=""/>
    </memberdecl>
    <memberdef>
      <enums title="Enumerations in full"/>
      <functions title="Functions in full"/>
      <typedefs title="Typedefs in full"/>
      <defines title="Macros in full"/>
    </memberdef>
  </file>
  <class>
    <detaileddescription title="Overview"/>
    <includes visible="yes"/>
    <memberdecl>
      <publicattributes title="Members"/>
    </memberdecl>
    <memberdef>
      <variables title="Members in full"/>
    </memberdef>
  </class>
</doxygenlayout>
