<OME UUID="urn:uuid:1">
<Instrument><Objective ID="O:0" LensNA="0.3"/><Objective ID="O:1" LensNA="1.4" Immersion="Oil"/></Instrument>
<Image Name="cell"><ObjectiveSettings ID="O:1"/>
<Pixels DimensionOrder="XYZCT" SizeZ="2" SizeC="2" SizeT="2" PhysicalSizeX="65" PhysicalSizeXUnit="nm" TimeIncrement="5" TimeIncrementUnit="ms">
<Channel Name="DAPI" EmissionWavelength="0.461" EmissionWavelengthUnit="um"/><Channel Fluor="GFP"/>
<TiffData IFD="2" PlaneCount="2"><UUID FileName="old name.tif">urn:uuid:1</UUID></TiffData>
<TiffData FirstC="1" IFD="0" PlaneCount="2"><UUID FileName="old name.tif">urn:uuid:1</UUID></TiffData>
<TiffData FirstT="1" PlaneCount="4"><UUID FileName="next.tif">urn:uuid:2</UUID></TiffData>
<Plane TheZ="0"/></Pixels></Image>
<Image Name="map"><Pixels DimensionOrder="XYCZT"><TiffData IFD="4"/></Pixels></Image>
</OME>
