# SPDX-License-Identifier: GPL-2.0-only
%global debug_package %{nil}

Name:           neptune-dkms
# tools/packaging/rpm defines this.
Version:        %{neptune_version}
Release:        1%{?dist}
Summary:        DRM driver for virtio-gpu guests that run Direct3D through Neptune
License:        GPL-2.0-only AND MIT AND BSD-3-Clause
Source0:        neptune-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(libdrm)
Requires:       dkms
Requires:       dracut

%description
The neptune module takes the place of the kernel's virtio_gpu driver in a QEMU
or UTM guest. Where the module is missing or does not load, virtio_gpu takes over.

This package holds the module's source for DKMS, its uAPI header, and
neptune-info, which describes the device and checks it for Wine.

%prep
%setup -q -n neptune-%{version}

%install
DESTDIR=%{buildroot} PREFIX=%{_prefix} MODPROBE_DIR=%{_prefix}/lib/modprobe.d \
	NEPTUNE_DISTRO=fedora tools/packaging/install

# In an upgrade this runs before the new package's posttrans, which builds anew.
%preun
dkms remove neptune/%{version} --all || :

%postun
[ $1 != 0 ] || dracut --regenerate-all --force || :

# Later kernels are left to DKMS's AUTOINSTALL. A failed build leaves virtio_gpu.
%posttrans
dkms remove neptune/%{version} --all >/dev/null 2>&1 || :
dkms add neptune/%{version} || :
for headers in /lib/modules/*/build/include; do
	[ -d "$headers" ] || continue
	dkms install neptune/%{version} -k "$(basename "${headers%%/build/include}")" || :
done
dkms status neptune | grep -q ': installed' ||
	echo "neptune: built for no kernel; is kernel-devel installed?" >&2
dracut --regenerate-all --force || :

%files
%license COPYING
%doc CHANGELOG.md Documentation/install.rst Documentation/debugging.rst
%{_bindir}/neptune-info
%{_mandir}/man1/neptune-info.1*
%{_includedir}/drm/neptune_drm.h
%{_prefix}/lib/modprobe.d/neptune-first.conf
%{_prefix}/lib/dracut/dracut.conf.d/50-neptune.conf
%{_prefix}/src/neptune-%{version}/
