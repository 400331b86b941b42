# shellcheck shell=bash
# An emulated two-socket server with NVMe drives on NUMA node 1, running Debian's kernel. It needs
# neither root nor KVM, and has no network.
#
#   source tests/lab/qemu.sh       (after lab.sh)
#   qemu_missing                   prints why this machine cannot run it, or nothing
#   qemu_run FOLDER SCRIPT [drives=1] [poll_queues=0] [read=RATE] [write=RATE] [nvme=PROPERTIES]
#            [programs="PATH..."] [modules="NAME..."] [timeout=240]
#                                  boots, runs SCRIPT as root in BusyBox's sh, and powers off.
#                                  What it leaves in /out, its working folder, appears in FOLDER,
#                                  with its output as `log` and the kernel's as `console`
#
# The guest has $HW as hwceil, and `programs` on PATH. `modules` are loaded from the kernel package.
# Drive N, counting from 0, has the serial LAB-NVME-N, holds 256 MiB of zeros and sits in slot N+1.
# Its names in the guest are /dev/labN (block) and /dev/labgN (generic), since the kernel numbers
# controllers in the order they answer. `nvme` adds to the last drive's -device properties. The
# script also has `record NAME CMD...`, which saves NAME.out, NAME.err and NAME.status.

QEMU_KERNEL_PACKAGE=linux-image-cloud-amd64 # a third of the size of the full one, with NVMe built in

qemu_missing() {
    local program
    [[ $(uname -m) == x86_64 ]] || { echo "the guest runs x86-64 programs only" && return; }
    for program in qemu-system-x86_64 cpio apt-get; do
        command -v "$program" >/dev/null || { echo "the guest needs $program" && return; }
    done
}

_qemu_fetch_kernel() {
    local folder=$LAB_CACHE/packages/kernel package
    [[ ! -e $folder/vmlinuz ]] || return 0
    rm -rf "$folder" && mkdir -p "$folder" && cd "$folder" || return
    apt-cache show "$QEMU_KERNEL_PACKAGE" >/dev/null 2>&1 || apt-get -qq update || return
    package=$(apt-cache depends "$QEMU_KERNEL_PACKAGE" | grep -om1 'linux-image-[0-9].*') || return
    _lab_unpack "$package" - || return
    [[ -d lib ]] || ln -s usr/lib lib || return
    ln -s boot/vmlinuz-* vmlinuz
}

# Copies programs with their libraries, which keep their paths: _qemu_add_programs ROOT PATH...
_qemu_add_programs() {
    local root=$1 library
    cp "${@:2}" "$root/bin/" || return
    while read -r library; do
        cp --dereference --parents "$library" "$root" || return
    done < <(ldd "${@:2}" 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u)
}

# Copies a module after those it depends on, and lists it for loading: _qemu_add_module ROOT NAME
_qemu_add_module() {
    local root=$1 name=${2//-/_} file needed
    [[ ! -e $root/modules/$name.ko ]] || return 0
    file=$(find "$LAB_CACHE/packages/kernel/lib/modules/" -name "${name//_/[-_]}.ko*" -print -quit)
    [[ $file ]] || lab_fail "$QEMU_KERNEL_PACKAGE has no module $2" || return
    if [[ $file == *.xz ]]; then "$root/bin/busybox" xzcat "$file"; else cat "$file"; fi >"$root/modules/$name.ko"
    for needed in $(grep -aozP '(?<=^depends=).*' "$root/modules/$name.ko" | tr ',\0' '  '); do
        _qemu_add_module "$root" "$needed" || return
    done
    echo "$name" >>"$root/modules/order"
}

# _qemu_make_initramfs ROOT SCRIPT "PROGRAM..." "MODULE...": writes it to standard output.
_qemu_make_initramfs() {
    local root=$1 busybox module extra=()
    read -ra extra <<<"$3"
    mkdir -p "$root"/{bin,dev,mnt,modules,out,proc,sys,tmp} && : >"$root/modules/order" || return
    busybox=$(lab_tool busybox-static) && cp "$busybox" "$root/bin/busybox" || return
    _qemu_add_programs "$root" "$HW" "${extra[@]}" || return
    for module in $4; do _qemu_add_module "$root" "$module" || return; done
    install -m 755 "$LAB_SOURCE/qemu-init" "$root/init" && cp "$2" "$root/script" || return
    chmod -R a+rX "$root" && (cd "$root" && find . | cpio --quiet --create --format=newc --owner=0:0)
}

qemu_run() {
    local folder=$1 script=$2 work=$1/.guest devices=() index properties
    local drives=1 poll_queues=0 read=0 write=0 nvme='' programs='' modules='' timeout=240
    _lab_settings "drives poll_queues read write nvme programs modules timeout" "${@:3}" || return
    mkdir -p "$LAB_CACHE" "$work" || return
    (flock 9 && _qemu_fetch_kernel) 9>"$LAB_CACHE/kernel.lock" >&2 || return
    _qemu_make_initramfs "$work/root" "$script" "$programs" "$modules" >"$work/initramfs" || return

    read=$(numfmt --from=auto "$read") && write=$(numfmt --from=auto "$write") || return
    for ((index = 0; index < drives; index++)); do
        truncate --size=256M "$work/drive$index" || return
        properties=serial=LAB-NVME-$index
        if ((index == drives - 1)); then properties+=${nvme:+,$nvme}; fi
        devices+=(
            -drive "if=none,id=d$index,format=raw,cache=unsafe,file=$work/drive$index,throttling.bps-read=$read,throttling.bps-write=$write"
            -device "pcie-root-port,id=port$index,bus=socket1,chassis=1,slot=$((index + 1))"
            -device "nvme,drive=d$index,bus=port$index,$properties")
    done
    # One thread for both CPUs costs less, and keeps the guest from taking a small machine over.
    timeout "$timeout" qemu-system-x86_64 -accel tcg,thread=single -machine q35 -cpu qemu64 \
        -nodefaults -display none -no-reboot -smp 2,sockets=2 -m 768M \
        -object memory-backend-ram,id=m0,size=384M -numa node,nodeid=0,cpus=0,memdev=m0 \
        -object memory-backend-ram,id=m1,size=384M -numa node,nodeid=1,cpus=1,memdev=m1 \
        -smbios type=1,serial=LAB-CHASSIS \
        -device pxb-pcie,id=socket1,bus_nr=64,numa_node=1 "${devices[@]}" \
        -serial "file:$folder/console" -serial "file:$work/out.tar" \
        -kernel "$LAB_CACHE/packages/kernel/vmlinuz" -initrd "$work/initramfs" \
        -append "console=ttyS0 quiet panic=-1 nokaslr mitigations=off cryptomgr.notests init_on_alloc=0 transparent_hugepage=madvise nvme.poll_queues=$poll_queues" \
        </dev/null 3>&- || lab_fail "qemu failed or ran out of time:" "$(tail "$folder/console")" || return
    tar --extract --touch --no-same-owner --file="$work/out.tar" --directory="$folder" &&
        [[ -e $folder/log ]] || lab_fail "the guest left nothing:" "$(tail "$folder/console")" || return
    rm -rf "$work"
    [[ $(<"$folder/script.status") == 0 ]] || lab_fail "the guest's script failed:" "$(tail "$folder/log")"
}
