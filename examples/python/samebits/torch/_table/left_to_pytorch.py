"""The ATen operators that need no kernel of ours. The names have no overload, and no trailing underscore."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: They copy, compare, count, or round once as IEEE 754 says. Views are exact too.
EXACT = _names("""
    clone copy _to_copy cat stack _stack _chunk_cat _unsafe_view _reshape_copy lift lift_fresh lift_fresh_copy detach
    alias set resize resize_as _resize_output empty empty_like empty_strided empty_permuted new_empty new_empty_strided
    zeros zeros_like new_zeros _new_zeros_with_same_feature_meta _efficientzerotensor ones ones_like new_ones full
    full_like new_full fill zero scalar_tensor eye from_file _lazy_clone shallow_copy_data _copy_from
    _copy_from_and_resize _foreach_zero _foreach_copy _foreach_clone _local_scalar_dense _pin_memory is_pinned
    record_stream squeeze unsqueeze transpose t as_strided unsafe_split unsafe_split_with_sizes

    alias_copy as_strided_copy detach_copy diagonal_copy expand_copy narrow_copy permute_copy select_copy slice_copy
    split_copy split_with_sizes_copy squeeze_copy t_copy transpose_copy unbind_copy unfold_copy unsqueeze_copy view_copy
    view_as_complex_copy view_as_real_copy _reshape_alias_copy _conj_physical conj_physical complex
    as_strided_scatter diagonal_scatter select_scatter slice_scatter diagonal_backward select_backward slice_backward
    masked_scatter_backward

    index _unsafe_index _unsafe_masked_index index_select gather take embedding masked_select masked_fill masked_scatter
    where nonzero nonzero_static repeat repeat_interleave flip roll rot90 tril triu tril_indices triu_indices diag_embed
    block_diag constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d index_fill im2col pixel_shuffle pixel_unshuffle channel_shuffle native_channel_shuffle
    _pack_padded_sequence _cudnn_rnn_flatten_weight

    eq ne lt le gt ge equal isnan isinf isposinf isneginf isin all any count_nonzero logical_not logical_and logical_or
    logical_xor bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift __lshift__
    __rshift__ __ilshift__ __irshift__ gcd lcm neg sign signbit copysign floor ceil trunc frac frexp nextafter
    nan_to_num heaviside threshold threshold_backward argmax argmin allclose isclose bucketize searchsorted hash_tensor

    _nested_tensor_from_mask_left_aligned _assert_async _assert_scalar _assert_tensor_metadata _is_all_true _is_any_true
    is_same_size is_set_to _has_same_storage_numel _linalg_check_errors _fused_sdp_choice _print sym_constrain_range
    sym_constrain_range_for_size dense_dim sparse_dim is_coalesced _nnz

    random randperm randint randint_like
""")

#: On the CPU they select, or add or multiply in one order, with the same plain loop for every ISA.
IN_ONE_ORDER = _names("""
    cummax cummin _cummax_helper _cummin_helper kthvalue median nanmedian mode _unique _unique2 unique_consecutive
    unique_dim unique_dim_consecutive cumprod bincount segment_reduce col2im unfold_backward
    _segment_reduce_backward
    reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward
    replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward
    max_pool2d_with_indices max_pool2d_with_indices_backward max_pool3d_with_indices max_pool3d_with_indices_backward
    adaptive_max_pool2d adaptive_max_pool2d_backward adaptive_max_pool3d adaptive_max_pool3d_backward
    upsample_nearest1d upsample_nearest2d upsample_nearest3d
    upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward
    _upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d
    _upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward _upsample_nearest_exact3d_backward
""")

#: Of those, a GPU's threads go through each window in the same order.
IN_ONE_ORDER_ON_GPU = _names("max_pool2d_with_indices max_pool3d_with_indices adaptive_max_pool2d adaptive_max_pool3d")

#: Exact but for the sign of a zero and the bits of a NaN, which depend on the vector width.
SELECTIONS = _names("max min amax amin aminmax _aminmax maximum minimum fmax fmin clamp clamp_min clamp_max hardtanh")

#: PyTorch computes these by calling other operators. So it does every `_foreach_` form, and every form it generates.
SEQUENCES = _names("""
    arange range linspace logspace rand rand_like randn randn_like normal normal_functional bernoulli
    bartlett_window blackman_window hamming_window hann_window fft_fftfreq fft_rfftfreq deg2rad rad2deg ldexp celu dist
    _grouped_mm affine_grid_generator _trilinear conv_tbc linear softmax log_softmax _safe_softmax index_put
    _unsafe_index_put _unsafe_masked_index_put_accumulate _native_batch_norm_legit_no_training soft_margin_loss_backward
    rrelu_with_noise_backward remainder fmod floor_divide xlogy special_xlog1py
""")

#: PyTorch takes most composite operators apart, but these compute for themselves.
OPAQUE_COMPOSITES = ("fbgemm_", "quantized_", "choose_qparams", "_choose_qparams", "_saturate_weight", "_wrapped_")

#: The namespaces whose operators call ATen's or compute nothing.
TRANSPARENT_NAMESPACES = _names("prim prims profiler debugprims export higher_order")
