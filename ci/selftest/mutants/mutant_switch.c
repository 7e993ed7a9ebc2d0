// SPDX-License-Identifier: GPL-2.0-or-later
#include "mutant_switch.h"

#include <linux/kvm_types.h>
#include <linux/moduleparam.h>

unsigned char mutants_on[MAX_MUTANTS];
module_param_array(mutants_on, byte, NULL, 0600);
EXPORT_SYMBOL_FOR_KVM_INTERNAL(mutants_on);

unsigned char mutants_reached[MAX_MUTANTS];
module_param_array(mutants_reached, byte, NULL, 0600);
EXPORT_SYMBOL_FOR_KVM_INTERNAL(mutants_reached);
