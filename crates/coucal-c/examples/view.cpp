// Looks numbers up in the bytes of a filter file, without copying them: view FILE NUMBER...
#include <coucal.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

static void check(coucal_status status) {
    if (status != COUCAL_OK) throw std::runtime_error(coucal_last_error());
}

int main(int argc, char **argv) try {
    if (argc < 2) throw std::runtime_error("usage: view FILE NUMBER...");
    std::ifstream file(argv[1], std::ios::binary);
    if (!file) throw std::runtime_error("cannot open the file");
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});

    // The view is declared after its bytes, so it is freed before them.
    coucal_filter *opened;
    check(coucal_view(bytes.data(), bytes.size(), true, &opened));
    const std::unique_ptr<coucal_filter, decltype(&coucal_free)> view(opened, coucal_free);

    std::vector<uint64_t> keys;
    for (int at = 2; at < argc; at++) keys.push_back(std::stoull(argv[at]));
    const auto found = std::make_unique<bool[]>(keys.size());
    check(coucal_contains_many_u64(view.get(), keys.data(), keys.size(), found.get()));
    for (size_t at = 0; at < keys.size(); at++) std::cout << keys[at] << (found[at] ? ": maybe\n" : ": no\n");
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
