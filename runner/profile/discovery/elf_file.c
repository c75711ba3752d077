#include "profile/discovery/elf_file.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/sys.h"

#ifdef __x86_64__
static constexpr uint16_t NATIVE_MACHINE = EM_X86_64;
#else
static constexpr uint16_t NATIVE_MACHINE = EM_AARCH64;
#endif
static constexpr size_t MAX_SEGMENTS = 64;
static constexpr size_t MAX_DYNAMIC_ENTRIES = 256;
static constexpr size_t MAX_VERSION_RECORDS = 256;

struct elf_reader {
    int fd;
    Elf64_Phdr segments[MAX_SEGMENTS];
    size_t segment_count;
    Elf64_Dyn dynamic_entries[MAX_DYNAMIC_ENTRIES];
    size_t dynamic_entry_count;
};

static void close_reader(struct elf_reader *reader)
{
    sys_close(&reader->fd);
}

/* Returns the number of bytes read, which is 0 on failure. */
static size_t read_at_offset(const struct elf_reader *reader, void *buffer, size_t size,
                             uint64_t offset)
{
    ssize_t length = pread(reader->fd, buffer, size, (off_t)min_u64(offset, INT64_MAX));
    return length < 0 ? 0 : (size_t)length;
}

/* Reads the bytes that the loader would map at the virtual address. Returns their count. */
static size_t read_at_address(const struct elf_reader *reader, void *buffer, size_t size,
                              uint64_t address)
{
    for (size_t i = 0; i < reader->segment_count; i++) {
        const Elf64_Phdr *segment = &reader->segments[i];
        uint64_t offset = address - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && offset < segment->p_filesz)
            return read_at_offset(reader, buffer, size, segment->p_offset + offset);
    }
    return 0;
}

static bool open_reader(struct elf_reader *reader, const char *path)
{
    Elf64_Ehdr header;
    struct stat metadata;

    reader->fd = -1;
    reader->segment_count = reader->dynamic_entry_count = 0;
    /* Opening a device, or reading a file of /proc (whose size is 0), can have side effects. */
    if (stat(path, &metadata) < 0 || !S_ISREG(metadata.st_mode) ||
        (size_t)metadata.st_size < sizeof header ||
        (reader->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0 ||
        read_at_offset(reader, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != NATIVE_MACHINE)
        return false;
    size_t table_size = min_u64(header.e_phnum, MAX_SEGMENTS) * sizeof(Elf64_Phdr);
    reader->segment_count =
        read_at_offset(reader, reader->segments, table_size, header.e_phoff) / sizeof(Elf64_Phdr);
    for (size_t i = 0; i < reader->segment_count; i++) {
        const Elf64_Phdr *segment = &reader->segments[i];
        size_t size = min_u64(segment->p_filesz, sizeof reader->dynamic_entries);

        if (segment->p_type == PT_DYNAMIC)
            reader->dynamic_entry_count =
                read_at_offset(reader, reader->dynamic_entries, size, segment->p_offset) /
                sizeof(Elf64_Dyn);
    }
    for (size_t i = 0; i < reader->dynamic_entry_count; i++)
        if (reader->dynamic_entries[i].d_tag == DT_NULL)
            reader->dynamic_entry_count = i;
    return true;
}

static const Elf64_Dyn *find_dynamic_entry(const struct elf_reader *reader, int64_t tag)
{
    for (size_t i = 0; i < reader->dynamic_entry_count; i++)
        if (reader->dynamic_entries[i].d_tag == tag)
            return &reader->dynamic_entries[i];
    return nullptr;
}

/* Copies the string at offset in the dynamic string table to text, and returns text. */
static const char *read_string(const struct elf_reader *reader, uint64_t offset,
                               char text[PATH_MAX])
{
    const Elf64_Dyn *table = find_dynamic_entry(reader, DT_STRTAB);

    text[table ? read_at_address(reader, text, PATH_MAX - 1, table->d_un.d_ptr + offset) : 0] =
        '\0';
    return text;
}

bool elf_file_read(struct elf_file *file, const char *path)
{
    [[gnu::cleanup(close_reader)]] struct elf_reader reader;
    char text[PATH_MAX];

    *file = (struct elf_file){};
    if (!open_reader(&reader, path))
        return false;
    for (size_t i = 0; i < reader.segment_count; i++) {
        file->has_interpreter |= reader.segments[i].p_type == PT_INTERP;
        if (reader.segments[i].p_type == PT_LOAD)
            file->image_bytes = saturating_add(file->image_bytes, reader.segments[i].p_memsz);
    }
    const Elf64_Dyn *soname = find_dynamic_entry(&reader, DT_SONAME);
    if (soname)
        string_list_add(&file->soname, read_string(&reader, soname->d_un.d_val, text));
    for (size_t i = 0; i < reader.dynamic_entry_count; i++)
        if (reader.dynamic_entries[i].d_tag == DT_NEEDED)
            string_list_add(&file->needed,
                            read_string(&reader, reader.dynamic_entries[i].d_un.d_val, text));

    const Elf64_Dyn *run_path = find_dynamic_entry(&reader, DT_RUNPATH);
    file->uses_rpath = !run_path && (run_path = find_dynamic_entry(&reader, DT_RPATH));
    if (run_path)
        string_list_split(&file->run_path, read_string(&reader, run_path->d_un.d_val, text), ':');
    return true;
}

void elf_file_free(struct elf_file *file)
{
    string_list_free(&file->soname);
    string_list_free(&file->needed);
    string_list_free(&file->run_path);
}

/* Version records are linked lists: each has the offset of the next, and the last has 0. */

static void list_defined_versions(const struct elf_reader *reader, struct string_list *versions)
{
    const Elf64_Dyn *table = find_dynamic_entry(reader, DT_VERDEF);
    uint64_t address = table ? table->d_un.d_ptr : 0;
    Elf64_Verdef definition = {.vd_next = table != nullptr};
    Elf64_Verdaux auxiliary;
    char text[PATH_MAX];

    for (size_t i = 0; i < MAX_VERSION_RECORDS && definition.vd_next; i++) {
        if (read_at_address(reader, &definition, sizeof definition, address) != sizeof definition ||
            read_at_address(reader, &auxiliary, sizeof auxiliary, address + definition.vd_aux) !=
                sizeof auxiliary)
            return;
        string_list_add(versions, read_string(reader, auxiliary.vda_name, text));
        address += definition.vd_next;
    }
}

/* The address of the first Elf64_Vernaux that the file requires from library_name, or 0. */
static uint64_t find_required_versions(const struct elf_reader *reader, const char *library_name)
{
    const Elf64_Dyn *table = find_dynamic_entry(reader, DT_VERNEED);
    uint64_t address = table ? table->d_un.d_ptr : 0;
    Elf64_Verneed requirement = {.vn_next = table != nullptr};
    char text[PATH_MAX];

    for (size_t i = 0; i < MAX_VERSION_RECORDS && requirement.vn_next; i++) {
        if (read_at_address(reader, &requirement, sizeof requirement, address) !=
            sizeof requirement)
            break;
        if (strcmp(read_string(reader, requirement.vn_file, text), library_name) == 0)
            return address + requirement.vn_aux;
        address += requirement.vn_next;
    }
    return 0;
}

bool elf_is_version_missing(const char *dependent_path, const char *library_name,
                            const char *library_path)
{
    [[gnu::cleanup(close_reader)]] struct elf_reader reader;
    STRING_LIST_CLEANUP struct string_list defined_versions = {};
    char text[PATH_MAX];

    if (open_reader(&reader, library_path))
        list_defined_versions(&reader, &defined_versions);
    close_reader(&reader);
    /* The loader only warns about a library that has no versions at all. */
    if (!open_reader(&reader, dependent_path) || defined_versions.count == 0)
        return false;
    uint64_t address = find_required_versions(&reader, library_name);
    Elf64_Vernaux version = {.vna_next = address != 0};
    for (size_t i = 0; i < MAX_VERSION_RECORDS && version.vna_next; i++) {
        if (read_at_address(&reader, &version, sizeof version, address) != sizeof version)
            break;
        if (!(version.vna_flags & VER_FLG_WEAK) &&
            !string_list_contains(&defined_versions, read_string(&reader, version.vna_name, text)))
            return true;
        address += version.vna_next;
    }
    return false;
}
