export async function enclavesView() {}
