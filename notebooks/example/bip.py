"""Bimodal insertion (Qureshi et al., ISCA 2007) in the data cache, for --gem5-script."""


def customise(system):
    from m5.objects import BIPRP

    system.dcache.replacement_policy = BIPRP()
