/* Makes the linker keep three of BearSSL's AES implementations. This program never runs. */
extern const char br_aes_big_cbcenc_vtable[], br_aes_big_cbcdec_vtable[];
extern const char br_aes_small_cbcenc_vtable[], br_aes_small_cbcdec_vtable[];
extern const char br_aes_ct_cbcenc_vtable[], br_aes_ct_cbcdec_vtable[];

const void* const kept[] = {
    br_aes_big_cbcenc_vtable,   br_aes_big_cbcdec_vtable, br_aes_small_cbcenc_vtable,
    br_aes_small_cbcdec_vtable, br_aes_ct_cbcenc_vtable,  br_aes_ct_cbcdec_vtable,
};

int main(void) {
    return 0;
}
