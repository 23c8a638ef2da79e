#include "module.h"

#include <elf.h>

#include <fstream>

#include "memory.h"

namespace ptxsim {
namespace {

Origin originOf(const Variable& v) { return v.space == Space::Const ? Origin::Constant : Origin::Variable; }

constexpr const char* kFlagsHint = "; compile and link every file so that ptxas is given -lineinfo";

}  // namespace

Module::Module(const void* image, int deviceIndex) : device(deviceIndex) {
  const char* text = static_cast<const char*>(image);
  std::vector<std::string> compiled;
  if (std::strncmp(text, ELFMAG, SELFMAG) == 0)
    compiled = readCubin(static_cast<const u8*>(image));
  else
    units.emplace_back(format("%zx", std::hash<Text>{}(text)), text);
  link();
  for (const std::string& name : compiled)
    if (!find(name).function) die("the image holds no PTX for " + readable(name) + kFlagsHint);
  for (const Unit& unit : units) {
    if (unit.arch > options().arch) die(format("sm_%d code cannot run on an sm_%d device", unit.arch, options().arch));
    if (options().dump && !(std::ofstream(format("%s/%s.ptx", options().dump, unit.name.c_str())) << unit.source))
      die(format("cannot write into PTXSIM_DUMP=%s", options().dump));
  }
  placeVariables();
}

Module::~Module() {
  for (Unit& unit : units)
    for (Variable& v : unit.variables)
      if (v.address) deallocate(v.address, originOf(v));
}

// Collects the PTX that ptxas embedded and the register counts. Returns the kernels the cubin defines.
std::vector<std::string> Module::readCubin(const u8* image) {
  constexpr Text ptxSection = ".nv_debug_ptx_txt";
  constexpr u8 kernelFlag = 0x10, sizedAttribute = 4, registerCountAttribute = 0x2f;
  const auto header = readAt<Elf64_Ehdr>(image);
  auto section = [&](u32 i) { return readAt<Elf64_Shdr>(image + header.e_shoff + i * sizeof(Elf64_Shdr)); };
  auto string = [&](u32 table, u64 at) { return reinterpret_cast<const char*>(image + section(table).sh_offset + at); };
  auto symbol = [&](const Elf64_Shdr& table, u64 i) {
    return readAt<Elf64_Sym>(image + table.sh_offset + i * sizeof(Elf64_Sym));
  };
  std::vector<std::string> kernels;
  for (u32 i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr s = section(i);
    const Text name = string(header.e_shstrndx, s.sh_name);
    const u8* data = image + s.sh_offset;
    if (name.starts_with(ptxSection)) {
      std::string source(data, data + s.sh_size);
      std::replace(source.begin(), source.end(), '\0', '\n');
      std::string unitName = format("%zx", std::hash<Text>{}(source));
      units.emplace_back(std::move(unitName), std::move(source));
    } else if (s.sh_type == SHT_SYMTAB) {
      for (u64 k = 0; k < s.sh_size / sizeof(Elf64_Sym); ++k)
        if (const Elf64_Sym y = symbol(s, k); ELF64_ST_TYPE(y.st_info) == STT_FUNC && y.st_other & kernelFlag)
          kernels.push_back(string(s.sh_link, y.st_name));
    } else if (name == ".nv.info") {
      const Elf64_Shdr table = section(s.sh_link);
      for (const u8* p = data; p < data + s.sh_size; p += 4 + (*p == sizedAttribute ? readAt<u16>(p + 2) : 0))
        if (p[0] == sizedAttribute && p[1] == registerCountAttribute)
          registerCounts[string(table.sh_link, symbol(table, readAt<u32>(p + 4)).st_name)] = readAt<u32>(p + 8);
    }
  }
  return kernels;
}

void Module::link() {
  u64 nextCode = windowBase(Window::Code);
  for (Unit& unit : units) {
    Table& own = internal_[&unit];
    auto define = [&](Text name, Symbol symbol) {
      auto [it, fresh] = (symbol.linkage() == Linkage::Internal ? own : exported_).emplace(name, symbol);
      if (!fresh && symbol.linkage() > it->second.linkage()) it->second = symbol;
    };
    for (Variable& v : unit.variables) define(v.name, {&v, nullptr});
    for (Function& f : unit.functions) {
      f.address = nextCode += 16;
      define(f.name, {nullptr, &f});
    }
    for (auto [alias, target] : unit.aliases) exported_[alias] = own[alias] = find(target, &unit);
  }
}

void Module::placeVariables() {
  for (Unit& unit : units)
    for (Variable& v : unit.variables) {
      if (v.space == Space::Shared || v.linkage == Linkage::Extern || find(v.name, &unit).variable != &v) continue;
      v.address = allocate(device, std::max<u64>(v.size, 1), originOf(v), v.align);
      if (!v.address) die("no device memory left for variable " + readable(v.name));
      std::fill_n(bytesOf(v), v.size, 0);
      std::copy(v.initial.begin(), v.initial.end(), bytesOf(v));
    }
  for (Unit& unit : units)
    for (Variable& v : unit.variables)
      for (const Variable::Fixup& fixup : v.fixups) {
        if (!v.address) break;
        const Symbol s = find(fixup.symbol, &unit);
        // nvlink has accepted the image, so a symbol that is missing here is never used.
        const u64 target = s.variable ? s.variable->address : s.function ? s.function->address : 0;
        const u64 value = (target + fixup.addend) >> fixup.shift;
        std::memcpy(bytesOf(v) + fixup.offset, &value, fixup.bytes);
      }
}

Symbol Module::find(Text name, const Unit* from) const {
  auto in = [&](const Table& table) {
    const auto it = table.find(name);
    return it == table.end() ? nullptr : &it->second;
  };
  if (from)
    if (const Symbol* s = in(internal_.at(from))) return *s;
  if (const Symbol* s = in(exported_)) return *s;
  if (!from)
    for (const Unit& unit : units)
      if (const Symbol* s = in(internal_.at(&unit))) return *s;
  return {};
}

u8* Module::bytesOf(const Variable& variable) const {
  std::string problem;
  return findAllocation(variable.address, 1, device, false, problem).host;
}

std::vector<const Function*> Module::escapedFunctions() const {
  std::vector<const Function*> found;
  for (const Unit& unit : units) {
    auto note = [&](Text name) {
      const Function* f = find(name, &unit).function;
      // An outlined OpenMP region is only ever called by the kernel that names it.
      if (f && !f->isKernel && name.find("omp_outlined") == Text::npos && !name.starts_with("_omp_reduction"))
        found.push_back(f);
    };
    for (const Variable& v : unit.variables)
      for (const Variable::Fixup& fixup : v.fixups) note(fixup.symbol);
    for (size_t i = 0; i + 3 < unit.tokens.size(); ++i)
      if (unit.tokens[i].text == "mov.u64" || unit.tokens[i].text == "mov.b64") note(unit.tokens[i + 3].text);
  }
  return found;
}

}  // namespace ptxsim
