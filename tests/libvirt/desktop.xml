<!-- SPDX-License-Identifier: GPL-2.0-only -->
<!-- A domain of the kind that virt-manager makes. -->
<domain type='kvm'>
  <name>desktop</name>
  <description>Zoë's "games" &amp; &lt;work&gt;</description>
  <metadata>
    <os:os xmlns:os='urn:example:os' id='debian13' note="it's kept"/>
  </metadata>
  <memory unit='MiB'>8192</memory>
  <vcpu>4</vcpu>
  <os>
    <type arch='x86_64' machine='q35'>hvm</type>
  </os>
  <features>
    <acpi/>
  </features>
  <pm>
    <suspend-to-mem enabled='no'/>
    <suspend-to-disk enabled='no'/>
  </pm>
  <devices>
    <emulator>/usr/bin/qemu-system-x86_64</emulator>
    <!-- The "old" <disk> was taken out. -->
    <input type='tablet' bus='usb'/>
    <graphics type='spice' passwd='hunter2' autoport='yes'>
      <listen type='address'/>
      <image compression='off'/>
    </graphics>
    <video>
      <model type='qxl' heads='1' primary='yes' vgamem='16384' vram='65536' ram='65536'/>
      <address type='pci' domain='0x0000' bus='0x00' slot='0x01' function='0x0'/>
    </video>
  </devices>
</domain>
